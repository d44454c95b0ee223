/* Makes a HEIC or AVIF file of one picture, in the plainest form, which every version of libheif
 * and libavif reads alike. Any thread. */
#pragma once

#include "codec/helper/program/items.h"

/* The new file has `picture` as its primary item, with its sources and its alpha, and theirs.
 * `brand` is "heic" or "avif". The caller frees file->data, which is from malloc(). */
bool extract_picture(const struct items *items, const struct item *picture, const char *brand,
                     struct buffer *file, struct error *error);
