/* Whether a request may read an image by URL, and who may then keep the result for how long. On the
 * request's HTTP thread. */
#pragma once

#include "server/http/request.h"

/* Fills the request's `image`, and its caller if a key let it in. It touches no source. Fails with
 * ERROR_FORBIDDEN, or with ERROR_UNAUTHORIZED for a wrong key, or for a URL that names no source.
 */
bool permit_image(struct request *request, struct error *error);

/* The value of the Cache-Control header for the result. */
struct phrase permit_cache_control(const struct request *request);
