/* Filters rows on the host. The arithmetic stays in bytes and has no branches, so that the compiler
 * vectorises it for whichever processor the including file is built for. */
#pragma once

#include "codec/png/encode_strip.h"
#include "codec/png/filter.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the PNG encoder assumes little-endian");

static inline uint8_t png_gap(uint8_t a, uint8_t b)
{
    const uint8_t high = MAX(a, b), low = MIN(a, b);
    return high - low;
}

/* The absolute value of a residual (a byte minus its prediction), read as a signed byte. */
static inline uint8_t png_magnitude(uint8_t residual)
{
    const uint8_t negated = (uint8_t)-residual;
    return MIN(residual, negated);
}

/* Whichever of the three is nearest to left + above - corner. The corner can win only if it lies
 * between the other two, and its distance is then the difference of their two distances. */
static inline uint8_t png_paeth(uint8_t left, uint8_t above, uint8_t corner)
{
    const uint8_t to_left = png_gap(above, corner), to_above = png_gap(left, corner);
    const uint8_t nearer = to_left <= to_above ? left : above, least = MIN(to_left, to_above);
    const uint8_t outside = (left >= corner) == (above >= corner) ? UINT8_MAX : 0;
    const uint8_t to_corner = png_gap(to_left, to_above) | outside;
    return least <= to_corner ? nearer : corner;
}

static inline uint8_t png_predict(enum png_filter filter, uint8_t left, uint8_t above,
                                  uint8_t corner)
{
    switch (filter) {
    case PNG_SUB:
        return left;
    case PNG_UP:
        return above;
    case PNG_AVERAGE:
        return (uint8_t)((left + above) >> 1);
    case PNG_PAETH:
        return png_paeth(left, above, corner);
    default:
        return 0;
    }
}

/* Inlined for each constant `filter`, which leaves a loop with no switch in it. */
static inline __attribute__((always_inline)) void
png_subtract(uint8_t *restrict out, const uint8_t *row, const uint8_t *above, struct shape shape,
             enum png_filter filter)
{
    const size_t size = shape_row_bytes(shape), pixel = (size_t)shape_pixel_bytes(shape);
    for (size_t i = 0; i < pixel; i++)
        out[i] = row[i] - png_predict(filter, 0, above[i], 0);
    for (size_t i = pixel; i < size; i++)
        out[i] = row[i] - png_predict(filter, row[i - pixel], above[i], above[i - pixel]);
}

/* Writes png_filtered_row_bytes() bytes. */
static inline void png_filter_row(uint8_t *out, const struct png_strip *strip, int y,
                                  enum png_filter filter)
{
    const struct shape shape = strip->image->shape;
    const uint8_t *row = image_row(strip->image, y), *above = png_row_above(strip, y);
    *out++ = (uint8_t)filter;
    switch (filter) {
    case PNG_SUB:
        png_subtract(out, row, above, shape, PNG_SUB);
        break;
    case PNG_UP:
        png_subtract(out, row, above, shape, PNG_UP);
        break;
    case PNG_AVERAGE:
        png_subtract(out, row, above, shape, PNG_AVERAGE);
        break;
    case PNG_PAETH:
        png_subtract(out, row, above, shape, PNG_PAETH);
        break;
    default:
        png_subtract(out, row, above, shape, PNG_NONE);
    }
    /* Filters never mix a sample's high byte with a low one, so 16-bit samples can be filtered in
     * the host's byte order and swapped to PNG's afterwards. */
    const size_t wide_samples = shape.depth == 16 ? shape_row_bytes(shape) / 2 : 0;
    for (size_t i = 0; i < wide_samples; i++) {
        const uint8_t low = out[2 * i];
        out[2 * i] = out[2 * i + 1];
        out[2 * i + 1] = low;
    }
}
