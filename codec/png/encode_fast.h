/* `fast`: one block of codec/png/deflate_block.h for each strip. A strip is small enough to stay in
 * the cache through all its sweeps: filter, find runs, make tokens, count them, pack bits. This is
 * the body of encode_fast.c and of encode_fast_avx2.c, which each compile it for their own
 * processor. */
#pragma once

#include <libdeflate.h>

#include "codec/png/encode_block.h"
#include "codec/png/encode_rows.h"

enum {
    STRIP_BYTES = 192 << 10,
    SAMPLE_BYTES = 128, /* Taken from one row of a band before moving to the next. */
};

VECTOR_INLINE byte_vector residual_costs(byte_vector residuals)
{
    const byte_vector zero = {0}, surcharges = ~vector_equal(residuals, zero) & PNG_COST_SURCHARGE;
    return vector_min(png_magnitudes(residuals), zero + PNG_COST_CAP) + surcharges;
}

_Static_assert(SAMPLE_BYTES / 16 * (PNG_COST_CAP + PNG_COST_SURCHARGE) <= UINT8_MAX,
               "a lane overflows");

static enum png_filter choose_filter(const struct png_strip *strip, int top, int rows)
{
    const size_t size = shape_row_bytes(strip->image->shape);
    const size_t pixel = (size_t)shape_pixel_bytes(strip->image->shape);
    uint32_t costs[PNG_FILTERS] = {0};
    int y = top + rows - 1;
    for (size_t start = pixel; start < size; start += SAMPLE_BYTES) {
        const uint8_t *row = image_row(strip->image, y), *above = png_row_above(strip, y);
        byte_vector sums[PNG_FILTERS] = {0};
        for (size_t x = start; x < MIN(start + SAMPLE_BYTES, size); x += VECTOR_BYTES)
            for (enum png_filter filter = PNG_SUB; filter <= PNG_PAETH; filter++)
                sums[filter] += residual_costs(png_residuals(filter, row + x, above + x, pixel)) &
                                first_lanes(size - x);
        for (enum png_filter filter = PNG_SUB; filter <= PNG_PAETH; filter++)
            costs[filter] += vector_sum(sums[filter]);
        y = y > top ? y - 1 : top + rows - 1;
    }
    return png_cheapest_filter(costs);
}

static void filter_strip(uint8_t *out, const struct png_strip *strip)
{
    const int bottom = strip->top + strip->rows;
    for (int top = strip->top; top < bottom; top += PNG_BAND_ROWS) {
        const int rows = MIN(bottom - top, PNG_BAND_ROWS);
        const enum png_filter filter = choose_filter(strip, top, rows);
        for (int y = top; y < top + rows; y++, out += png_filtered_row_bytes(strip->image->shape))
            png_filter_row(out, strip, y, filter);
    }
}

/* Scratch memory holds the filtered bytes with padding on each side, then a flag for each byte,
 * then the runs' edges, then the tokens. */
static size_t flags_offset(size_t bytes)
{
    return GROUP + round_up(bytes + SLACK, GROUP);
}

static size_t edges_offset(size_t bytes)
{
    return flags_offset(bytes) + groups_for(bytes) * sizeof(uint64_t);
}

static size_t tokens_offset(size_t bytes)
{
    const size_t edges = 2 * (bytes / PNG_SHORTEST_RUN) + EDGES_AT_ONCE;
    return round_up(edges_offset(bytes) + edges * sizeof(uint32_t), GROUP);
}

static size_t scratch_bytes(size_t bytes)
{
    return tokens_offset(bytes) + (bytes + SLACK) * sizeof(uint16_t);
}

static struct bytes rows_below(const struct png_strip *strip)
{
    const struct image *image = strip->image;
    const int bottom = strip->top + strip->rows;
    return (struct bytes){image_row(image, bottom),
                          (size_t)(image->shape.height - bottom) * image->stride};
}

static size_t compress_strip(const struct png_strip *strip, uint8_t *out, uint32_t *adler)
{
    const size_t size = (size_t)strip->rows * png_filtered_row_bytes(strip->image->shape);
    uint8_t *bytes = strip->scratch + GROUP;
    uint64_t *flags = (uint64_t *)(strip->scratch + flags_offset(size));
    uint32_t *edges = (uint32_t *)(strip->scratch + edges_offset(size));
    uint16_t *tokens = (uint16_t *)(strip->scratch + tokens_offset(size));
    filter_strip(bytes, strip);
    *adler = libdeflate_adler32(1, bytes, size);
    find_repeats(flags, bytes, size);
    *list_runs(edges, flags, size, rows_below(strip)) = (uint32_t)size;
    return write_block(out, tokens, tokenise(tokens, bytes, edges, size));
}

#define PNG_FAST_COMPRESSOR                                                                       \
    {                                                                                             \
        .strip_bytes = STRIP_BYTES, .scratch_bytes = scratch_bytes, .bound = deflate_block_bound, \
        .compress = compress_strip                                                                \
    }
