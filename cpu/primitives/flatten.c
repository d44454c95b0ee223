/* Colour and alpha onto a background. */
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

enum { TILE_HEIGHT = 32 };

SPECIALISED void flatten_row(uint8_t *restrict out, const uint8_t *restrict in, int width,
                             const uint8_t *restrict background, int in_channels, int out_channels)
{
    for (int x = 0; x < width; x++, in += in_channels, out += out_channels)
        for (int c = 0; c < out_channels; c++)
            out[c] = (uint8_t)flatten_level(in[in_channels == 4 ? c : 0], in[in_channels - 1],
                                            background[c]);
}

SPECIALISED void flatten_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    (void)thread;
    const uint8_t *background = call->pass->flatten.background;
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        uint8_t *out = pixel_address(&call->target, tile.x, y);
        const uint8_t *in = pixel_address(&call->source, tile.x, y);
        if (call->source.shape.channels == 4)
            flatten_row(out, in, tile.width, background, 4, 3);
        else if (call->target.shape.channels == 3)
            flatten_row(out, in, tile.width, background, 2, 3);
        else
            flatten_row(out, in, tile.width, background, 2, 1);
    }
}

VECTORISED_TASK(flatten_task, flatten_tile)

static bool run(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, window.width, TILE_HEIGHT, flatten_task(call->simd),
                             NULL);
}

const struct cpu_primitive cpu_flatten = {.run = run};
