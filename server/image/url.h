/* The parts of /image/SOURCE/PATH?QUERY&sig=SIGNATURE. Any thread. */
#pragma once

#include "core/error.h"

#define IMAGE_URL_START "/image/"

/* All point into the URL, and are as it spelt them. */
struct image_url {
    struct bytes source, path;
    struct bytes query;       /* Without the signature. */
    struct bytes signed_text; /* All but the signature, and so all that decides the result. */
    struct bytes signature;   /* Empty unless the last key is `sig`. */
};

/* Fails with ERROR_NOT_FOUND unless `text` starts with IMAGE_URL_START. */
bool image_url_split(struct image_url *url, struct bytes text, struct error *error);

/* The earliest `exp`, in seconds since 1970, or infinity. A malformed one is ERROR_BAD_SPEC. */
bool image_url_expiry(const struct image_url *url, double *expiry, struct error *error);

/* Whether a key of the query, with its value, is the URL's own and no part of the spec. Only one
 * spelling of `exp` is, so that any other is refused as unknown and never just ignored. */
bool image_url_owns_key(struct bytes key);
