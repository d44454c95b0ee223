/* Small medians by sorting networks, a vector of samples at a time. Before including this, define
 * `network_value` as the type of a sample. */
#pragma once

#include <string.h>

#include "cpu/primitives/border.h"
#include "cpu/primitives/median.h"
#include "cpu/primitives/vectorised.h"

#define NETWORK_INLINE SPECIALISED

SPECIALISED network_value lesser(network_value a, network_value b)
{
    return MIN(a, b);
}

SPECIALISED network_value greater(network_value a, network_value b)
{
    return MAX(a, b);
}

#include "cpu/primitives/median_merges.h"

enum {
    TILE_WIDTH = 512,
    TILE_HEIGHT = 64,
    MOST_ROWS = NETWORK_ROWS + NETWORK_MAX_SIDE - 1,
    /* Rows are filtered in whole blocks, so that the compiler needs no code for a remainder. */
    BLOCK = 32 / sizeof(network_value),
};

struct strip {
    _Alignas(64) network_value medians[NETWORK_ROWS][TILE_WIDTH * 4];
    /* For source rows that reach past an edge. Row y of the tile has number y % MOST_ROWS. */
    network_value spares[MOST_ROWS][(TILE_WIDTH + NETWORK_MAX_SIDE) * 4 + IMAGE_TAIL_BYTES];
};

/* Makes a block of each of NETWORK_ROWS rows of medians, from the source rows behind them. */
SPECIALISED void filter_block(network_value (*restrict out)[TILE_WIDTH * 4],
                              const network_value *const *rows, ptrdiff_t at, ptrdiff_t channels,
                              int side)
{
#pragma GCC unroll 1
    for (ptrdiff_t i = 0; i < BLOCK; i++) {
        network_value values[MOST_ROWS * NETWORK_MAX_SIDE], medians[NETWORK_ROWS];
        UNROLLED
        for (int j = 0; j < NETWORK_ROWS + side - 1; j++) {
            UNROLLED
            for (int k = 0; k < side; k++)
                values[j * side + k] = rows[j][at + i + k * channels];
        }
        if (side == 3)
            median_3x3(medians, (network_value(*)[3])values);
        else if (side == 5)
            median_5x5(medians, (network_value(*)[5])values);
        else
            median_by_merging(medians, values, side);
        UNROLLED
        for (int j = 0; j < NETWORK_ROWS; j++)
            out[j][at + i] = medians[j];
    }
}

SPECIALISED void filter_rows(struct strip *strip, const network_value *const *rows, int samples,
                             int channels, int side)
{
    for (ptrdiff_t at = 0; at < samples; at += BLOCK)
        filter_block(strip->medians, rows, at, channels, side);
}

SPECIALISED void network_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    struct strip *strip = thread_scratch(call, thread, sizeof *strip);
    const struct footprint *footprint = &call->pass->footprint;
    const int side = footprint->width, channels = call->source.shape.channels;
    const int samples = tile.width * channels;
    const network_value *rows[MOST_ROWS];
    for (int y = 0, loaded = 0; y < tile.height; y += NETWORK_ROWS) {
        for (; loaded < y + NETWORK_ROWS + side - 1; loaded++)
            rows[loaded - y] = (const network_value *)bordered_pixels(
                &call->source, tile.x + footprint->left, tile.y + footprint->top + loaded,
                tile.width + side - 1, footprint->border,
                (uint8_t *)strip->spares[loaded % MOST_ROWS]);
        if (side == 3)
            filter_rows(strip, rows, samples, channels, 3);
        else if (side == 5)
            filter_rows(strip, rows, samples, channels, 5);
        else if (side == 7)
            filter_rows(strip, rows, samples, channels, 7);
        else
            filter_rows(strip, rows, samples, channels, 9);
        for (int j = 0; j < MIN(NETWORK_ROWS, tile.height - y); j++)
            memcpy(pixel_address(&call->target, tile.x, tile.y + y + j), strip->medians[j],
                   (size_t)samples * sizeof(network_value));
        memmove(rows, rows + NETWORK_ROWS, (size_t)(side - 1) * sizeof *rows);
    }
}

VECTORISED_TASK(network_task, network_tile)

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    (void)pass;
    return threads * sizeof(struct strip);
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, TILE_WIDTH, TILE_HEIGHT, network_task(call->simd), NULL);
}
