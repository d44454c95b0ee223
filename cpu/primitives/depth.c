/* From 8 bits a sample to 16, or back. */
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

enum { TILE_HEIGHT = 32 };

SPECIALISED void convert_row(uint8_t *restrict out, const uint8_t *restrict in, int samples,
                             int to_depth)
{
    const int from_depth = to_depth == 8 ? 16 : 8;
    for (int i = 0; i < samples; i++)
        write_sample(out, i, depth_convert(read_sample(in, i, from_depth), to_depth), to_depth);
}

SPECIALISED void convert_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    (void)thread;
    const struct shape shape = call->target.shape;
    for (int y = tile.y; y < tile.y + tile.height; y++)
        WITH_DEPTH(shape, convert_row, pixel_address(&call->target, tile.x, y),
                   pixel_address(&call->source, tile.x, y), tile.width * shape.channels);
}

VECTORISED_TASK(depth_task, convert_tile)

static bool run(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, window.width, TILE_HEIGHT, depth_task(call->simd), NULL);
}

const struct cpu_primitive cpu_depth = {.run = run};
