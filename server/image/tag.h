/* The ETag of an image by URL. It is made from what decides the result, and not from the result, so
 * If-None-Match can be answered with no decoding. Any thread. */
#pragma once

#include "core/digest.h"

/* The digest of all that decides a result but the Accept header. Starts zeroed. */
struct tag_basis {
    uint8_t digest[DIGEST_BYTES];
};

/* The order and the lengths of the parts count too. */
void tag_basis_add(struct tag_basis *basis, struct bytes part);

struct tag {
    char text[48]; /* As in an ETag header. */
    bool varies;   /* The result depends on the Accept header. */
};

/* The tag of a result that is the same whatever the caller accepts. */
struct tag tag_fixed(const struct tag_basis *basis);

/* The tag of one that is not. Only parsing the spec tells which kind a result is, so a tag says so
 * itself, and a 304 can repeat the result's Vary header. */
struct tag tag_varying(const struct tag_basis *basis, bool accepts_webp, bool accepts_zip);

/* Whether the value of an If-None-Match header lists it, as weak or as strong. */
bool tag_is_listed(const struct tag *tag, struct bytes list);
