/* What a request for an image by URL has beside the rest of `struct request`. It owns nothing. */
#pragma once

#include "server/image/sources.h"
#include "server/image/tag.h"
#include "server/image/url.h"

struct image_request {
    /* From permit_image(). */
    struct image_url url;
    struct named_source *source;
    double expiry;   /* In seconds since 1970, or infinity. */
    bool is_private; /* An API key let it in. */

    /* From the fetch. */
    bool has_turn; /* Of its source. */
    double fetch_began, fetch_seconds;
    struct tag_basis basis;
    bool is_unchanged; /* The caller has the result, so there is no job. */

    struct tag tag;   /* From the fetch if it is unchanged, and otherwise from the job. */
    int listed_steps; /* As in image_keys_read(). */
};
