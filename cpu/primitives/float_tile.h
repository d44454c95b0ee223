/* A small rectangle of the source as floats, for primitives that read it at any position. */
#pragma once

#include "cpu/primitives/border.h"
#include "cpu/primitives/float_rows.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"
#include "filter/plan/pixel_vector.h"

enum { FLOAT_TILE_SIDE = 96 };

struct float_tile {
    struct rect part;
    int channels, pitch;
    _Alignas(64) float values[FLOAT_TILE_SIDE * FLOAT_TILE_SIDE * 4 + ROW_GRAIN];
};

/* load_pixel() of `part`, which may lie at any distance from the image, through the pass's border
 * rule. Its sides are at most FLOAT_TILE_SIDE. */
static inline void float_tile_load(struct float_tile *tile, const struct cpu_pass *call,
                                   struct rect part)
{
    const struct float_routines *routines = float_routines(call->simd);
    uint8_t spare[FLOAT_TILE_SIDE * 8 + IMAGE_TAIL_BYTES] = {0};
    tile->part = part;
    tile->channels = call->source.shape.channels;
    tile->pitch = part.width * tile->channels;
    float *row = tile->values;
    for (int y = part.y; y < part.y + part.height; y++, row += tile->pitch) {
        const uint8_t *pixels = bordered_pixels(&call->source, part.x, y, part.width,
                                                call->pass->footprint.border, spare);
        routines->load(row, pixels, part.width, call->pass);
    }
    /* The last pixel's vector reaches past it. */
    memset(row, 0, sizeof(pixel_floats));
}

/* Of a pixel's values, by its place in the image. */
SPECIALISED int float_tile_index(const struct float_tile *tile, int x, int y)
{
    return (y - tile->part.y) * tile->pitch + (x - tile->part.x) * tile->channels;
}

SPECIALISED pixel_floats read_pixel_floats(const float *from)
{
    pixel_floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

/* Spare elements spill onto the next pixels, so write a row from left to right. */
SPECIALISED void write_pixel_floats(float *to, pixel_floats values)
{
    memcpy(to, &values, sizeof values);
}
