/* Correlation with a list of taps. Each vertical strip of the target is made top to bottom,
 * SUM_ROWS rows at a time, from a ring buffer of the source rows that they read. The ring holds
 * floats; or, for a flat kernel, the integers of flat_rows.h. */
#include <string.h>

#include "cpu/primitives/flat_rows.h"
#include "cpu/primitives/strips.h"

#define RING_BYTES (256 * KIB)

struct scratch {
    uint8_t *spare;
    uint8_t *ring;
    int ring_rows;
    size_t row_bytes;
    const void **rows; /* The ring's rows, from the oldest. */
    void *changes[SUM_ROWS];
    float *sums[SUM_ROWS];
    size_t bytes;
};

static size_t value_bytes(const struct pass *pass)
{
    return pass->sparse.flat ? (size_t)flat_value_bytes(pass) : sizeof(float);
}

static int tile_width(const struct pass *pass)
{
    /* Under a tall kernel the ring may exceed RING_BYTES, or it would be nearly all halo. */
    return strip_width(pass, CLAMP(pass->footprint.height, 64, 128),
                       value_bytes(pass) < sizeof(float) ? 2 * RING_BYTES : RING_BYTES);
}

static struct scratch scratch_at(const struct pass *pass, void *block)
{
    const bool flat = pass->sparse.flat;
    const int channels = pass->source.channels, width = tile_width(pass);
    const int line_width = width + pass->footprint.width;
    const size_t line_bytes = (size_t)line_width * (size_t)channels * value_bytes(pass) +
                              (flat ? flat_prefix_bytes(pass) : 0) + FLAT_BLOCK_BYTES;
    struct carver carver = {block, 0};
    struct scratch scratch = {
        .ring_rows = pass->footprint.height + SUM_ROWS - 1,
        .row_bytes = row_pitch((int)div_up(line_bytes, sizeof(float))) * sizeof(float),
    };
    scratch.spare = carve(&carver, bordered_bytes(pass->source, line_width));
    scratch.ring = carve(&carver, (size_t)scratch.ring_rows * scratch.row_bytes);
    scratch.rows = carve(&carver, (size_t)scratch.ring_rows * sizeof *scratch.rows);
    for (int r = 0; r < SUM_ROWS; r++) {
        scratch.changes[r] = carve(&carver, flat ? scratch.row_bytes : 0);
        scratch.sums[r] = carve(&carver, row_pitch(width * channels) * sizeof(float));
    }
    scratch.bytes = carver.used;
    return scratch;
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return threads * scratch_at(pass, NULL).bytes;
}

/* Loads the tile's source row `index` into its place in the ring. */
SPECIALISED void load_line(const struct cpu_pass *call, const struct scratch *scratch,
                           struct rect tile, int index)
{
    const struct pass *pass = call->pass;
    const struct footprint *footprint = &pass->footprint;
    const int x = tile.x + footprint->left, y = tile.y + footprint->top + index;
    const int count = tile.width + footprint->width - 1;
    const uint8_t *pixels = source_row(call, x, y, count, footprint->border, scratch->spare);
    void *row = scratch->ring + (size_t)(index % scratch->ring_rows) * scratch->row_bytes;
    if (pass->sparse.flat)
        flat_load(row, pixels, count, pass);
    else
        float_routines(call->simd)->load(row, pixels, count, pass);
}

SPECIALISED void sum_flat(const struct pass *pass, const struct scratch *scratch, int width)
{
    flat_changes(scratch->changes, width, scratch->rows, pass);
    for (int r = 0; r < SUM_ROWS; r++)
        flat_means(scratch->sums[r], scratch->changes[r], width, scratch->rows + r, pass);
}

static void sum_weighted(const struct cpu_pass *call, const struct scratch *scratch, int length)
{
    const struct pass *pass = call->pass;
    for (int s = 0; s < pass->sparse.stack_count; s += CHAIN_STACKS) {
        const struct stack_chain chain = {pass->sparse.stacks + s,
                                          MIN(pass->sparse.stack_count - s, CHAIN_STACKS),
                                          scratch->rows, pass->source.channels};
        source_routines(call->simd, pass)
            ->sum_stacks(scratch->sums, length, &chain, s == 0 ? SUM_SET : SUM_ADD);
    }
}

SPECIALISED void filter_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    const struct pass *pass = call->pass;
    const size_t thread_bytes = scratch_bytes(pass, 1);
    /* Whole blocks are summed, so some reads go past what was loaded. */
    void *block = memset(thread_scratch(call, thread, thread_bytes), 0, thread_bytes);
    const struct scratch scratch = scratch_at(pass, block);
    const int length = tile.width * pass->source.channels;
    struct pace pace = {call->work, 0};
    for (int y = 0, loaded = 0; y < tile.height; y += SUM_ROWS) {
        if (!pace_continue(&pace, (size_t)length * SUM_ROWS * (size_t)pass->sparse.tap_count))
            return;
        while (loaded < y + scratch.ring_rows)
            load_line(call, &scratch, tile, loaded++);
        for (int j = 0, slot = y % scratch.ring_rows; j < scratch.ring_rows; j++) {
            scratch.rows[j] = scratch.ring + (size_t)slot * scratch.row_bytes;
            slot = slot + 1 < scratch.ring_rows ? slot + 1 : 0;
        }
        if (pass->sparse.flat)
            sum_flat(pass, &scratch, tile.width);
        else
            sum_weighted(call, &scratch, length);
        for (int r = 0; r < MIN(SUM_ROWS, tile.height - y); r++)
            store_row(call, scratch.sums[r], tile.x, tile.y + y + r, tile.width, scratch.spare);
    }
}

VECTORISED_TASK(tile_task, filter_tile)

static bool run(const struct cpu_pass *call, struct rect window)
{
    const int width = tile_width(call->pass);
    const int height = strip_height(call, window, width, MAX(call->pass->footprint.height, 32));
    return cpu_for_each_tile(call, window, width, height, tile_task(call->simd), NULL);
}

const struct cpu_primitive cpu_sparse = {scratch_bytes, run};
