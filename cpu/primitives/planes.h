/* Moves the pixels of a mix's tile. A row is blended as a plane of floats for each of red, green,
 * blue and alpha. */
#pragma once

#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

struct planes {
    _Alignas(32) float values[4][MIX_TILE_WIDTH];
};

SPECIALISED void spread_row(struct planes *restrict out, const uint8_t *restrict in, int width,
                            float scale, float top, int channels, int depth)
{
    for (int x = 0; x < width; x++) {
        for (int c = 0; c < 3; c++)
            out->values[c][x] =
                scale * (float)read_sample(in, x * channels + (channels < 3 ? 0 : c), depth);
        out->values[3][x] =
            channels % 2 ? top : scale * (float)read_sample(in, (x + 1) * channels - 1, depth);
    }
}

/* The plane that a picture's channel is stored from. */
SPECIALISED int plane_of(int c, int channels)
{
    return channels == 2 && c == 1 ? 3 : c;
}

SPECIALISED void store_planes(uint8_t *restrict out, const struct planes *restrict in, int width,
                              int channels, int depth)
{
    for (int x = 0; x < width; x++) {
        for (int c = 0; c < channels; c++) {
            const float value = in->values[plane_of(c, channels)][x];
            write_sample(out, x * channels + c, quantise(value, (float)((1 << depth) - 1)), depth);
        }
    }
}

/* For a mix whose base has the target's shape: copies a tile of it there, unless it works in place.
 */
SPECIALISED void copy_base(const struct cpu_pass *call, struct rect tile)
{
    const struct image *base = &call->second, *target = &call->target;
    for (int y = tile.y; y < tile.y + tile.height && target->pixels != base->pixels; y++)
        memcpy(pixel_address(target, tile.x, y), pixel_address(base, tile.x, y),
               (size_t)tile.width * shape_pixel_bytes(target->shape));
}
