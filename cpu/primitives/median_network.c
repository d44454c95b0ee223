/* Small medians by sorting networks, a vector of samples at a time. */
#include <string.h>

#include "cpu/primitives/border.h"
#include "cpu/primitives/median.h"
#include "cpu/primitives/vectorised.h"

/* 8-bit samples are widened, so that one instance serves both depths. */
typedef uint16_t network_value;
#define NETWORK_INLINE SPECIALISED

SPECIALISED network_value lesser(network_value a, network_value b)
{
    return MIN(a, b);
}

SPECIALISED network_value greater(network_value a, network_value b)
{
    return MAX(a, b);
}

#include "filter/plan/median_network.h"

enum { TILE_WIDTH = 256, TILE_HEIGHT = 64, MAX_SIDE = 5, PITCH = (TILE_WIDTH + 8) * 4 };

/* NETWORK_ROWS rows of a tile, and the rows that they read. */
struct strip {
    _Alignas(64) uint16_t in[NETWORK_ROWS + MAX_SIDE - 1][PITCH];
    uint16_t out[NETWORK_ROWS][PITCH];
    uint8_t spare[2 * PITCH + IMAGE_TAIL_BYTES];
};

SPECIALISED void widen_row(uint16_t *restrict out, const uint8_t *restrict in, int samples,
                           int depth)
{
    for (int i = 0; i < samples; i++)
        out[i] = (uint16_t)read_sample(in, i, depth);
}

SPECIALISED void load_row(struct strip *strip, int slot, const struct cpu_pass *call, int x, int y,
                          int width)
{
    const struct shape shape = call->source.shape;
    const uint8_t *pixels =
        bordered_pixels(&call->source, x, y, width, call->pass->footprint.border, strip->spare);
    WITH_DEPTH(shape, widen_row, strip->in[slot], pixels, width * shape.channels);
}

SPECIALISED void filter_strip(uint16_t (*restrict out)[PITCH], uint16_t (*restrict in)[PITCH],
                              ptrdiff_t samples, ptrdiff_t channels, int side)
{
    for (ptrdiff_t i = 0; i < samples; i++) {
        uint16_t small[NETWORK_ROWS + 2][3], large[NETWORK_ROWS + 4][5], medians[NETWORK_ROWS];
        UNROLLED
        for (int j = 0; j < NETWORK_ROWS + side - 1; j++) {
            UNROLLED
            for (int k = 0; k < side; k++)
                (side == 3 ? small[j] : large[j])[k] = in[j][i + k * channels];
        }
        if (side == 3)
            median_3x3(medians, small);
        else
            median_5x5(medians, large);
        UNROLLED
        for (int j = 0; j < NETWORK_ROWS; j++)
            out[j][i] = medians[j];
    }
}

SPECIALISED void store_row(uint8_t *restrict out, const uint16_t *restrict medians, int samples,
                           int depth)
{
    for (int i = 0; i < samples; i++)
        write_sample(out, i, medians[i], depth);
}

SPECIALISED void network_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    struct strip *strip = thread_scratch(call, thread, sizeof *strip);
    const struct shape shape = call->source.shape;
    const int side = call->pass->footprint.width, samples = tile.width * shape.channels;
    for (int y = tile.y; y < tile.y + tile.height; y += NETWORK_ROWS) {
        const int kept = y == tile.y ? 0 : side - 1;
        memcpy(strip->in[0], strip->in[NETWORK_ROWS], kept * sizeof strip->in[0]);
        for (int j = kept; j < NETWORK_ROWS + side - 1; j++)
            load_row(strip, j, call, tile.x - side / 2, y - side / 2 + j, tile.width + side - 1);
        if (side == 3)
            filter_strip(strip->out, strip->in, samples, shape.channels, 3);
        else
            filter_strip(strip->out, strip->in, samples, shape.channels, 5);
        for (int j = 0; j < MIN(NETWORK_ROWS, tile.y + tile.height - y); j++)
            WITH_DEPTH(shape, store_row, pixel_address(&call->target, tile.x, y + j), strip->out[j],
                       samples);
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

const struct cpu_primitive cpu_median_by_network = {.scratch_bytes = scratch_bytes, .run = run};
