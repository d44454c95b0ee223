/* PNG's predictions for a vector of bytes. As everywhere in PNG, a is the byte to the left, b the
 * one above, and c the one above a. */
#pragma once

#include "codec/png/byte_vector.h"
#include "codec/png/filter.h"

/* Where 2 * near <= far, without overflow. */
VECTOR_INLINE byte_vector at_most_half(byte_vector near, byte_vector far)
{
    return vector_equal(vector_min(near, vector_excess(far, near)), near);
}

/* In 8 bits: the greater of a and b wins if c is in the lowest third of the span between them or
 * below it, the lesser if c is in the highest third or above it, and otherwise c. */
VECTOR_INLINE byte_vector png_paeth(byte_vector a, byte_vector b, byte_vector c)
{
    const byte_vector low = vector_min(a, b), high = vector_max(a, b);
    const byte_vector over_low = vector_excess(c, low), under_high = vector_excess(high, c);
    return vector_select(at_most_half(over_low, under_high), high,
                         vector_select(at_most_half(under_high, over_low), low, c));
}

/* The bytes from `row` on, less their predictions. `above` is the same place one row up, and both
 * have a pixel to their left. */
VECTOR_INLINE byte_vector png_residuals(enum png_filter filter, const uint8_t *row,
                                        const uint8_t *above, size_t pixel_bytes)
{
    const byte_vector bytes = vector_load(row), a = vector_load(row - pixel_bytes);
    const byte_vector b = vector_load(above), c = vector_load(above - pixel_bytes);
    switch (filter) {
    case PNG_SUB:
        return bytes - a;
    case PNG_UP:
        return bytes - b;
    case PNG_AVERAGE:
        return bytes - vector_mean(a, b);
    case PNG_PAETH:
        return bytes - png_paeth(a, b, c);
    default:
        return bytes;
    }
}
