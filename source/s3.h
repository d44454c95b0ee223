/* A source that is an S3 bucket, at Amazon or at AWS_ENDPOINT_URL. Credentials come from the usual
 * variables, and from nowhere else. */
#pragma once

#include "source/source.h"

/* `place` is BUCKET or BUCKET/PREFIX. */
struct source *s3_open(const char *place, struct error *error);

/* The URL of that place, which the caller frees. `endpoint` is NULL for Amazon's own. */
char *s3_base_url(const char *place, const char *region, const char *endpoint, struct error *error);
