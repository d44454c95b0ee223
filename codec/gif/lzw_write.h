/* Compresses a GIF frame's pixels. giflib is slower, and ties the width of its codes
 * to the size of the palette. Any thread. */
#pragma once

#include "codec/gif/patch.h"

/* The value in the file for each of a patch's codes. */
struct lzw_alphabet {
    int bits; /* Of the greatest value: 2 to 8. */
    uint8_t values[GIF_CODES];
};

/* The most that lzw_write() writes for so many pixels. */
size_t lzw_write_bound(size_t pixels);

/* Writes the code size and the sub-blocks, and returns their length; or 0 if the work was stopped,
 * or if that would pass `to_beat`. */
size_t lzw_write(const struct gif_patch *patch, const struct lzw_alphabet *alphabet, uint8_t *out,
                 size_t to_beat, struct work *work);
