/* The magnitude of the Sobel gradient. */
#include "cpu/primitives/border.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

enum { TILE_WIDTH = 512, TILE_HEIGHT = 64, SPARE_BYTES = (TILE_WIDTH + 2) * 8 + IMAGE_TAIL_BYTES };

/* The three rows start one pixel to the left of `out`. */
SPECIALISED void gradient_row(uint8_t *restrict out, const void *above, const void *level,
                              const void *below, int width, int channels, int depth)
{
    for (int i = 0; i < width * channels; i++) {
        int across[3], down[3];
        for (int k = 0; k < 3; k++) {
            const int top = read_sample(above, i + k * channels, depth);
            const int bottom = read_sample(below, i + k * channels, depth);
            across[k] = top + 2 * read_sample(level, i + k * channels, depth) + bottom;
            down[k] = bottom - top;
        }
        const int sobel_x = across[2] - across[0], sobel_y = down[0] + 2 * down[1] + down[2];
        const float white = (float)((1 << depth) - 1);
        write_sample(out, i, gradient_level((float)sobel_x, (float)sobel_y, white), depth);
    }
    if (channels % 2 == 0)
        for (int i = channels - 1; i < width * channels; i += channels)
            write_sample(out, i, read_sample(level, i + channels, depth), depth);
}

SPECIALISED void gradient_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    (void)thread;
    const struct shape shape = call->source.shape;
    _Alignas(uint16_t) uint8_t spares[3][SPARE_BYTES];
    const uint8_t *rows[3];
    for (int j = 0; j < tile.height + 2; j++) {
        rows[j % 3] = bordered_pixels(&call->source, tile.x - 1, tile.y + j - 1, tile.width + 2,
                                      call->pass->footprint.border, spares[j % 3]);
        if (j >= 2)
            WITH_DEPTH(shape, gradient_row, pixel_address(&call->target, tile.x, tile.y + j - 2),
                       rows[(j - 2) % 3], rows[(j - 1) % 3], rows[j % 3], tile.width,
                       shape.channels);
    }
}

VECTORISED_TASK(gradient_task, gradient_tile)

static bool run(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, TILE_WIDTH, TILE_HEIGHT, gradient_task(call->simd),
                             NULL);
}

const struct cpu_primitive cpu_gradient = {.run = run};
