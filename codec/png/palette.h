/* Turns a picture of few colours into a PNG's palette and indices. Any thread. */
#pragma once

#include "codec/colour_set.h"
#include "core/work.h"

/* The most that png_write_palette() writes: PLTE and tRNS. */
enum { PNG_PALETTE_BYTES = 2 * 12 + 4 * COLOUR_SET_MAX };

/* The colours of an 8-bit picture: first those that are not opaque, which keeps tRNS short, and
 * otherwise from dark to light, which lets filters predict a gradient. False if they are too many,
 * or the work was stopped. */
bool png_find_palette(const struct image *picture, struct colour_set *palette, struct work *work);

/* The least that a PNG allows: 1, 2, 4 or 8. */
int png_palette_bits(const struct colour_set *palette);

/* Packed indices are compressed as a grey picture of this shape. */
static inline struct shape png_indices_shape(struct shape shape, int bits)
{
    return (struct shape){(int)div_up((size_t)shape.width * (size_t)bits, 8), shape.height, 1, 8};
}

/* False if the work was stopped. */
bool png_pack_indices(const struct image *picture, const struct colour_set *palette, int bits,
                      const struct image *indices, struct work *work);

/* Makes the head that png_write_head() wrote that of a picture with this palette. Returns its new
 * size. */
size_t png_write_palette(uint8_t *head, size_t size, const struct colour_set *palette, int bits);
