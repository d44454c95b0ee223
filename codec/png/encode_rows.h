/* Filters rows on the host, with the vectors of whichever processor the including file is for. */
#pragma once

#include "codec/png/encode_strip.h"
#include "codec/png/predict.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the PNG encoder assumes little-endian");

/* The absolute values of residuals (bytes minus their predictions), read as signed bytes. */
VECTOR_INLINE byte_vector png_magnitudes(byte_vector residuals)
{
    return vector_min(residuals, -residuals);
}

/* A mask of the first `count` lanes, or of all if there are fewer. */
VECTOR_INLINE byte_vector first_lanes(size_t count)
{
    static const uint8_t edge[64] = {[0 ... 31] = UINT8_MAX};
    return vector_load(edge + 32 - MIN(count, 32));
}

/* Inlined for each constant `filter`, which leaves a loop with no switch in it. */
VECTOR_INLINE void png_subtract(uint8_t *out, const uint8_t *row, const uint8_t *above,
                                struct shape shape, enum png_filter filter)
{
    const size_t size = shape_row_bytes(shape), pixel = (size_t)shape_pixel_bytes(shape);
    /* With zeros to the left, Paeth predicts the byte above. */
    for (size_t i = 0; i < pixel; i++)
        out[i] = row[i] - (filter < PNG_UP ? 0 : filter == PNG_AVERAGE ? above[i] / 2 : above[i]);
    for (size_t i = pixel; i < size; i += VECTOR_BYTES)
        vector_store(out + i, png_residuals(filter, row + i, above + i, pixel));
}

/* Writes png_filtered_row_bytes() bytes, and may overwrite VECTOR_BYTES after them. */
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
