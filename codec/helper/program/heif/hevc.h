/* Decodes an HEVC tile to planes, by libde265. libheif is not used for this: 1.15 gives only
 * RGB, and 1.23 refuses a picture of odd size. Threads may decode different tiles at once. */
#pragma once

#include "codec/helper/program/heif/planes.h"
#include "codec/helper/program/items.h"

struct hevc {
    void *decoder; /* Owns the planes. */
};

/* Sets the shape's channels, to 1 or 3, and its depth, from the item's headers. */
void hevc_describe(const struct item *item, struct shape *shape);

/* What hevc_decode() usually allocates for an item of so many pixels. */
size_t hevc_bytes(const struct item *item, size_t pixels);

/* Call hevc_close() whether or not this succeeds. That also accepts a zeroed struct. */
bool hevc_decode(struct hevc *hevc, const struct item *item, struct planes *planes,
                 struct error *error);
void hevc_close(struct hevc *hevc);
