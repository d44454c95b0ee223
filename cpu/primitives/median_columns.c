/* Large 8-bit medians in constant time, after Perreault and Hebert.
 *
 * Every column keeps a histogram. The footprint's histogram moves right by adding one column's and
 * subtracting another's. Histograms have two levels: coarse, by the sample's high four bits, and
 * fine, by its low four within each coarse bin. A fine histogram is brought up to date only when
 * the median falls in its bin. */
#include <string.h>

#include "cpu/primitives/border.h"
#include "cpu/primitives/median.h"
#include "cpu/primitives/vectorised.h"

enum { TILE_WIDTH = 256, TILE_HEIGHT = 256, BINS = 16, COLUMNS = TILE_WIDTH + 63 };

/* Cumulative: bin k counts the samples of k or less. */
typedef uint16_t histogram __attribute__((vector_size(2 * BINS), aligned(2 * BINS)));

struct columns {
    _Alignas(64) histogram coarse[COLUMNS];
    histogram fine[BINS][COLUMNS];
    histogram one_sample[BINS];
    uint8_t spare[COLUMNS * 4 + IMAGE_TAIL_BYTES];
};

/* Adds one channel of a source row to the columns, or takes it away. */
SPECIALISED void count_row(struct columns *columns, const struct cpu_pass *call, struct rect tile,
                           int y, int channel, bool add)
{
    const struct footprint *footprint = &call->pass->footprint;
    const int width = tile.width + footprint->width - 1, channels = call->source.shape.channels;
    const uint8_t *pixels = bordered_pixels(&call->source, tile.x + footprint->left, y, width,
                                            footprint->border, columns->spare);
    for (int x = 0; x < width; x++) {
        const int sample = pixels[x * channels + channel];
        const histogram high = columns->one_sample[sample / BINS];
        const histogram low = columns->one_sample[sample % BINS];
        columns->coarse[x] += add ? high : -high;
        columns->fine[sample / BINS][x] += add ? low : -low;
    }
}

SPECIALISED void sum_columns(histogram *sum, const histogram *first, int count)
{
    histogram total = first[0];
    for (int i = 1; i < count; i++)
        total += first[i];
    *sum = total;
}

/* The bin of the sample that has `rank` others before it. */
SPECIALISED int bin_of_rank(const histogram *counts, int rank)
{
    typedef uint64_t words __attribute__((vector_size(sizeof(histogram))));
    const words before = (words)((*counts - (uint16_t)(rank + 1)) >> 15);
    /* The product's top 16 bits are the sum of all four fields. */
    return (int)((before[0] + before[1] + before[2] + before[3]) * 0x0001000100010001U >> 48);
}

SPECIALISED void median_row(uint8_t *out, int step, const struct columns *columns, int width,
                            int side)
{
    const int rank = side * side / 2;
    histogram coarse, fine[BINS];
    int fine_x[BINS]; /* The x at which each of `fine` was last updated. */
    for (int bin = 0; bin < BINS; bin++)
        fine_x[bin] = -side;
    sum_columns(&coarse, columns->coarse, side - 1);
    for (int x = 0; x < width; x++, out += step) {
        coarse += columns->coarse[x + side - 1];
        const int bin = bin_of_rank(&coarse, rank), before = bin ? coarse[bin - 1] : 0;
        coarse -= columns->coarse[x];

        const histogram *fine_columns = columns->fine[bin];
        if (2 * (x - fine_x[bin]) > side)
            sum_columns(&fine[bin], fine_columns + x, side);
        else
            for (int i = fine_x[bin]; i < x; i++)
                fine[bin] += fine_columns[i + side] - fine_columns[i];
        fine_x[bin] = x;
        *out = (uint8_t)(bin * BINS + bin_of_rank(&fine[bin], rank - before));
    }
}

SPECIALISED void columns_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    struct columns *columns = thread_scratch(call, thread, sizeof *columns);
    const int side = call->pass->footprint.width, radius = side / 2;
    const int channels = call->source.shape.channels;
    for (int channel = 0; channel < channels; channel++) {
        memset(columns, 0, sizeof *columns);
        for (int sample = 0; sample < BINS; sample++)
            for (int bin = sample; bin < BINS; bin++)
                columns->one_sample[sample][bin] = 1;
        for (int y = tile.y - radius; y < tile.y + radius; y++)
            count_row(columns, call, tile, y, channel, true);
        for (int y = tile.y; y < tile.y + tile.height && work_continue(call->work); y++) {
            count_row(columns, call, tile, y + radius, channel, true);
            median_row(pixel_address(&call->target, tile.x, y) + channel, channels, columns,
                       tile.width, side);
            count_row(columns, call, tile, y - radius, channel, false);
        }
    }
}

VECTORISED_TASK(columns_task, columns_tile)

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    (void)pass;
    return threads * sizeof(struct columns);
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, TILE_WIDTH, TILE_HEIGHT, columns_task(call->simd), NULL);
}

const struct cpu_primitive cpu_median_by_columns = {.scratch_bytes = scratch_bytes, .run = run};
