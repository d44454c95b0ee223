/* Pictures of only black and white, at one bit a pixel. Any thread. */
#pragma once

#include "core/image.h"
#include "core/work.h"

/* Rows of bytes that each hold eight pixels. */
static inline struct shape bilevel_shape(struct shape shape)
{
    return (struct shape){(int)div_up((size_t)shape.width, 8), shape.height, 1, 8};
}

/* Fills `bits`, which has bilevel_shape(), as a fax does: 1 is black, and the leftmost pixel is the
 * highest bit. False if the 8-bit `picture` has any other colour or is not opaque, or if the work
 * was stopped. */
bool bilevel_pack(const struct image *picture, const struct image *bits, struct work *work);
