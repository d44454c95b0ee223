/* Curves and a matrix into a row of floats, which the float routines then store. */
#include "cpu/primitives/float_rows.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

enum { TILE_WIDTH = 1024, TILE_HEIGHT = 32 };

SPECIALISED void sum_row(float *restrict sums, const uint8_t *restrict pixels, int width,
                         struct colour_map map, int channels, int depth)
{
    const int colours = channels < 3 ? 1 : 3;
    /* The look-ups have a loop of their own, which leaves the second one free to be vectorised. */
    float values[3][TILE_WIDTH];
    for (ptrdiff_t x = 0; x < width; x++)
        for (int c = 0; c < colours; c++)
            values[c][x] = map.curves[c][read_sample(pixels, x * channels + c, depth)];
    for (ptrdiff_t x = 0; x < width; x++) {
        float pixel[3];
        for (int c = 0; c < colours; c++)
            pixel[c] = values[c][x];
        for (int c = 0; c < channels; c++)
            sums[x * channels + c] = c < colours ? colour_map_sum(&map, pixel, colours, c) : 0;
    }
}

SPECIALISED void map_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    (void)thread;
    const struct shape shape = call->source.shape;
    const struct float_routines *routines = float_routines(call->simd);
    _Alignas(64) float sums[4 * TILE_WIDTH] = {0};
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        const uint8_t *in = pixel_address(&call->source, tile.x, y);
        WITH_LAYOUT(shape, sum_row, sums, in, tile.width, call->pass->colour_map);
        routines->store(pixel_address(&call->target, tile.x, y), sums,
                        shape_has_alpha(shape) ? in : NULL, tile.width, call->pass);
    }
}

VECTORISED_TASK(colour_map_task, map_tile)

static bool run(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, TILE_WIDTH, TILE_HEIGHT, colour_map_task(call->simd),
                             NULL);
}

const struct cpu_primitive cpu_colour_map = {.run = run};
