/* What a tile's item says about how to decode it. Any thread. */
#pragma once

#include "codec/heic/ycbcr.h"
#include "codec/helper/program/heif/layout.h"

/* The tile's item with what it inherits from its grid, and without what the layout takes care of.
 */
struct item tile_item(const struct tile *tile);

/* A grid's tile with a crop or a turn of its own is not plain, and is left to libheif. */
bool item_is_plain_hevc(const struct item *item);

/* Overwrites `coding` if the item has an nclx box, which outranks what its HEVC stream says. */
bool tile_read_coding(const struct item *item, struct colour_coding *coding);
