/* A source that is read by HTTP or HTTPS. It checks certificates, keeps its connections for later
 * files, and follows no redirect. */
#pragma once

#include "source/source.h"

/* All is copied. */
struct web_options {
    const char *base_url; /* A path is added after a slash. */

    /* For S3. Without a key, requests are not signed. */
    const char *region, *key_id, *secret_key, *session_token;
};

struct source *web_open(const struct web_options *options, struct error *error);
