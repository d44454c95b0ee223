/* Decodes the rare pictures that are not plain HEVC, such as overlays, JPEG and uncompressed ones.
 * libheif does it, and is shown a file of only that item. One thread for each. */
#pragma once

#include <libheif/heif.h>

#include "codec/helper/program/heif/planes.h"
#include "codec/helper/program/items.h"

struct rare {
    struct buffer file;
    struct heif_context *context;
    struct heif_image_handle *handle;
    struct heif_image *image; /* Owns the planes. */
};

/* Sets the shape's channels and depth, from the item's headers. */
bool rare_describe(const struct items *items, const struct item *item, struct shape *shape,
                   struct error *error);

/* Call rare_close() whether or not this succeeds. That also accepts a zeroed struct. */
bool rare_decode(struct rare *rare, const struct items *items, const struct item *item,
                 struct planes *planes, struct error *error);
void rare_close(struct rare *rare);
