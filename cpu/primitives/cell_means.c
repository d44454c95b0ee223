/* The means of each box's 4 x 4 cells. A thread takes one box. */
#include "cpu/primitives/strips.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/mosaic.h"

/* A cell has at most 16,384 rows, so a column's sum fits in 32 bits. The exception is 16-bit colour
 * times alpha, which is summed in 64. */
enum { STRIP_WIDTH = 1024 };

SPECIALISED void add_row(void *restrict columns, const uint8_t *restrict in, int width,
                         int channels, int depth)
{
    uint32_t *narrow = columns;
    uint64_t *wide = columns;
    if (channels % 2) {
        for (int i = 0; i < width * channels; i++)
            narrow[i] += (uint32_t)read_sample(in, i, depth);
        return;
    }
    for (int x = 0; x < width; x++) {
        const uint32_t alpha = (uint32_t)read_sample(in, (x + 1) * channels - 1, depth);
        for (int c = 0; c < channels; c++) {
            const uint32_t value = c < channels - 1
                                       ? (uint32_t)read_sample(in, x * channels + c, depth) * alpha
                                       : alpha;
            if (depth == 8)
                narrow[c * STRIP_WIDTH + x] += value;
            else
                wide[c * STRIP_WIDTH + x] += value;
        }
    }
}

/* With alpha, each channel has its own run of columns, which spares add_row() a shuffle. */
SPECIALISED uint64_t column_sum(const void *columns, int x, int c, int channels, int depth)
{
    const int index = channels % 2 ? x * channels + c : c * STRIP_WIDTH + x;
    return channels % 2 == 0 && depth == 16 ? ((const uint64_t *)columns)[index]
                                            : ((const uint32_t *)columns)[index];
}

SPECIALISED void clear_columns(uint8_t *columns, int width, int channels, int depth)
{
    if (channels % 2) {
        memset(columns, 0, sizeof(uint32_t) * width * channels);
        return;
    }
    const size_t size = depth == 16 ? sizeof(uint64_t) : sizeof(uint32_t);
    for (int c = 0; c < channels; c++)
        memset(columns + size * c * STRIP_WIDTH, 0, size * width);
}

/* Adds the pixels of `strip`, which lies within one row of the box's cells, to that row's sums. */
SPECIALISED bool add_strip(uint64_t (*sums)[4], const struct image *source, struct rect box,
                           struct rect strip, void *columns, struct pace *pace, int channels,
                           int depth)
{
    clear_columns(columns, strip.width, channels, depth);
    for (int y = strip.y; y < strip.y + strip.height; y++) {
        add_row(columns, pixel_address(source, strip.x, y), strip.width, channels, depth);
        if (!pace_continue(pace, (size_t)strip.width))
            return false;
    }
    for (int i = 0; i < MOSAIC_SIDE; i++) {
        const int first = MAX(box.x + cell_start(box.width, i) - strip.x, 0);
        const int end = MIN(box.x + cell_start(box.width, i + 1) - strip.x, strip.width);
        for (int x = first; x < end; x++)
            for (int c = 0; c < channels; c++)
                sums[i][c] += column_sum(columns, x, c, channels, depth);
    }
    return true;
}

SPECIALISED void average_box(const struct cpu_pass *call, int index, void *columns, int channels,
                             int depth)
{
    const struct rect box = call->pass->cell_means.boxes[index];
    struct cell_sums sums = {0};
    struct pace pace = {call->work, 0};
    for (int j = 0; j < MOSAIC_SIDE; j++) {
        const int top = cell_start(box.height, j), height = cell_start(box.height, j + 1) - top;
        for (int x = 0; x < box.width; x += STRIP_WIDTH) {
            const struct rect strip = {box.x + x, box.y + top, MIN(STRIP_WIDTH, box.width - x),
                                       height};
            if (!add_strip(sums.of[j], &call->source, box, strip, columns, &pace, channels, depth))
                return;
        }
    }
    for (int cell = 0; cell < MOSAIC_CELLS; cell++) {
        int mean[4];
        cell_mean(mean, &sums, box, cell, channels);
        for (int c = 0; c < channels; c++)
            write_sample(image_row(&call->target, index), cell * channels + c, mean[c], depth);
    }
}

#define THREAD_BYTES (sizeof(uint64_t) * 4 * STRIP_WIDTH)

SPECIALISED void cell_means_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    WITH_LAYOUT(call->source.shape, average_box, call, tile.y,
                thread_scratch(call, thread, THREAD_BYTES));
}

VECTORISED_TASK(cell_means_task, cell_means_tile)

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    (void)pass;
    return threads * THREAD_BYTES;
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    const struct rect rows = {0, window.y, MOSAIC_CELLS, window.height};
    return cpu_for_each_tile(call, rows, MOSAIC_CELLS, 1, cell_means_task(call->simd), NULL);
}

const struct cpu_primitive cpu_cell_means = {.scratch_bytes = scratch_bytes, .run = run};
