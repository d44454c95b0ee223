/* What a HEIF file's `meta` box says of its items (ISO 23008-12), where the libraries do not tell
 * or differ between versions. Any thread. */
#pragma once

#include "codec/helper/program/view.h"
#include "core/image.h"
#include "core/memory.h"

struct primary_item {
    struct shape stored; /* Its sides only. */
    struct view view;    /* Its crops, turns and mirrors, in the file's order. */
    bool grey;           /* Coded by HEVC without chroma. */
};

/* Fails for a cut file, or if the primary picture is missing or has too long a side. */
bool items_read_primary(struct bytes file, struct primary_item *primary, struct error *error);

/* Whether the primary picture is a grid whose tiles each have their own alpha. */
bool items_tiles_have_alpha(struct bytes file);

/* How many tiles the file's grids have between them, alpha's included. */
size_t items_count_tiles(struct bytes file);

/* Whether there is a sequence, or a picture besides the primary one. Hidden items, tiles,
 * thumbnails, alpha and gain maps do not count. */
bool items_have_more_pictures(struct bytes file);

/* Edits a file, without moving its data, so that every version of libheif reads its primary
 * picture, and gives it as stored: without its crops, turns and mirrors. */
void items_mend(struct buffer *file);
