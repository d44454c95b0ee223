/* Crops, flips and quarter turns. */
#include <string.h>

#include "cpu/primitives/vectorised.h"

/* A quarter turn reads down the source's columns. Its tiles are narrow, so that the cache lines
 * read for one target row are still cached for the next. */
enum { ROW_TILE_HEIGHT = 32, TURN_TILE_WIDTH = 128, TURN_TILE_HEIGHT = 512 };

SPECIALISED void gather_row(uint8_t *restrict out, const uint8_t *restrict in, ptrdiff_t step,
                            int width, size_t pixel_bytes)
{
    /* Pixels of 3 and 6 bytes move as 4 and 8: the next one overwrites the excess. */
    const size_t move_bytes = pixel_bytes % 3 ? pixel_bytes : pixel_bytes / 3 * 4;
    const int whole_moves = move_bytes == pixel_bytes ? width : width - 1;
    for (int x = 0; x < whole_moves; x++)
        memcpy(out + x * pixel_bytes, in + x * step, move_bytes);
    if (whole_moves < width)
        memcpy(out + whole_moves * pixel_bytes, in + whole_moves * step, pixel_bytes);
}

/* The hardware prefetcher follows neither side of a quarter turn. So each target row asks for one
 * further down, and for the next cache lines of a share of the source's rows. */
SPECIALISED void prefetch_turn(const struct cpu_pass *call, const uint8_t *out, const uint8_t *in,
                               int y, int width, size_t pixel_bytes)
{
    enum { LINE_BYTES = 64, TARGET_ROWS_AHEAD = 4, SOURCE_BYTES_AHEAD = 2 * LINE_BYTES };
    out += TARGET_ROWS_AHEAD * call->target.stride;
    for (size_t at = 0; at < width * pixel_bytes + LINE_BYTES - 1; at += LINE_BYTES)
        __builtin_prefetch(out + at, 1);
    const int line_pixels = (int)(LINE_BYTES / pixel_bytes);
    const ptrdiff_t step = call->pass->remap.step_y * (ptrdiff_t)call->source.stride;
    in += (ptrdiff_t)call->pass->remap.step_x * SOURCE_BYTES_AHEAD;
    for (int x = y % line_pixels; x < width; x += line_pixels)
        __builtin_prefetch(in + x * step);
}

SPECIALISED void remap_pixels(const struct cpu_pass *call, struct rect tile, int channels,
                              int depth)
{
    const struct pass *pass = call->pass;
    const size_t pixel_bytes = (size_t)channels * depth / 8;
    const bool transpose = pass->remap.transpose;
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        const int u = transpose ? y : tile.x, v = transpose ? tile.x : y;
        const uint8_t *in =
            pixel_address(&call->source, pass->remap.origin_x + pass->remap.step_x * u,
                          pass->remap.origin_y + pass->remap.step_y * v);
        uint8_t *out = pixel_address(&call->target, tile.x, y);
        if (transpose) {
            prefetch_turn(call, out, in, y, tile.width, pixel_bytes);
            gather_row(out, in, pass->remap.step_y * (ptrdiff_t)call->source.stride, tile.width,
                       pixel_bytes);
        } else if (pass->remap.step_x < 0) {
            gather_row(out, in, -(ptrdiff_t)pixel_bytes, tile.width, pixel_bytes);
        } else {
            memcpy(out, in, tile.width * pixel_bytes);
        }
    }
}

SPECIALISED void remap_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    (void)thread;
    WITH_LAYOUT(call->target.shape, remap_pixels, call, tile);
}

VECTORISED_TASK(remap_task, remap_tile)

static bool run(const struct cpu_pass *call, struct rect window)
{
    const bool turns = call->pass->remap.transpose;
    return cpu_for_each_tile(call, window, turns ? TURN_TILE_WIDTH : window.width,
                             turns ? TURN_TILE_HEIGHT : ROW_TILE_HEIGHT, remap_task(call->simd),
                             NULL);
}

const struct cpu_primitive cpu_remap = {.run = run};
