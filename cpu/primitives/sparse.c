/* Correlation with a list of taps. Each vertical strip of the target is made top to bottom,
 * SUM_ROWS rows at a time, from a ring buffer of the source rows that they read. The ring holds
 * values; or, for a flat kernel, their prefix sums as unsigned integers, which may wrap around. */
#include <string.h>

#include "cpu/primitives/strips.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

#define RING_BYTES (256 * KIB)

/* A flat kernel's sums are made this many bytes at a time, which stay in registers. */
enum { BLOCK_BYTES = 256 };

struct scratch {
    uint8_t *spare;
    uint8_t *ring;
    int ring_rows;
    size_t row_bytes;
    const void **rows; /* The ring's rows, from the oldest. */
    float *sums[SUM_ROWS];
    size_t bytes;
};

static int tile_width(const struct pass *pass)
{
    /* Under a tall kernel the ring may exceed RING_BYTES, or it would be nearly all halo. */
    return strip_width(pass, CLAMP(pass->footprint.height, 64, 128), RING_BYTES);
}

static struct scratch scratch_at(const struct pass *pass, void *block)
{
    const int channels = pass->source.channels, width = tile_width(pass);
    const int line_width = width + pass->footprint.width;
    const size_t value_bytes = pass->sparse.flat && flat_sums_are_wide(pass) ? 8 : 4;
    struct carver carver = {block, 0};
    struct scratch scratch = {
        .ring_rows = pass->footprint.height + SUM_ROWS - 1,
        .row_bytes = row_pitch((int)(((size_t)line_width * channels * value_bytes + BLOCK_BYTES) /
                                     sizeof(float))) *
                     sizeof(float),
    };
    scratch.spare = carve(&carver, bordered_bytes(pass->source, line_width));
    scratch.ring = carve(&carver, (size_t)scratch.ring_rows * scratch.row_bytes);
    scratch.rows = carve(&carver, (size_t)scratch.ring_rows * sizeof *scratch.rows);
    for (int r = 0; r < SUM_ROWS; r++)
        scratch.sums[r] = carve(&carver, (size_t)width * channels * sizeof(float) + BLOCK_BYTES);
    scratch.bytes = carver.used;
    return scratch;
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return threads * scratch_at(pass, NULL).bytes;
}

/* Entry x of the row is the sum of the pixels before x, for x up to and including `count`. */
SPECIALISED void prefix_sums(void *restrict row, const uint8_t *pixels, int count,
                             struct levels levels, bool wide, int channels, int depth)
{
    if (!wide)
        levels.to_linear = NULL; /* Never set with narrow sums; this drops the look-ups. */
    if (channels % 2)
        levels.alpha = ALPHA_STRAIGHT;
    uint64_t sums[4] = {0};
    memset(row, 0, (size_t)channels * sizeof *sums);
    for (ptrdiff_t at = 0; at < (ptrdiff_t)count * channels; at += channels) {
        const int alpha = read_sample(pixels, at + channels - 1, depth);
#pragma GCC unroll 4
        for (int c = 0; c < channels; c++) {
            const bool is_alpha = channels % 2 == 0 && c == channels - 1;
            sums[c] += is_alpha
                           ? (uint64_t)alpha
                           : load_whole(&levels, read_sample(pixels, at + c, depth), alpha, depth);
            if (wide)
                ((uint64_t *)row)[at + channels + c] = sums[c];
            else
                ((uint32_t *)row)[at + channels + c] = (uint32_t)sums[c];
        }
    }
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
    if (!pass->sparse.flat)
        float_routines(call->simd)->load(row, pixels, count, pass);
    else if (flat_sums_are_wide(pass))
        WITH_LAYOUT(pass->source, prefix_sums, row, pixels, count, pass->levels, true);
    else
        WITH_LAYOUT(pass->source, prefix_sums, row, pixels, count, pass->levels, false);
}

/* Defines a function that makes one row of a flat kernel's sums, as floats that are yet to be
 * scaled. The sums fit the signed type, which converts more quickly. */
#define FLAT_ROW_FUNCTION(name, unsigned_type, signed_type)                               \
    SPECIALISED void name(float *sums, int length, const void *const *rows,               \
                          const struct pass *pass)                                        \
    {                                                                                     \
        enum { BLOCK = BLOCK_BYTES / sizeof(unsigned_type) };                             \
        for (ptrdiff_t at = 0; at < length; at += BLOCK) {                                \
            unsigned_type block[BLOCK] = {0};                                             \
            for (int s = 0; s < pass->sparse.stack_count; s++) {                          \
                const struct stack *stack = &pass->sparse.stacks[s];                      \
                const ptrdiff_t start = at + (ptrdiff_t)stack->i * pass->source.channels; \
                for (int j = stack->j; j < stack->j + stack->count; j++) {                \
                    const unsigned_type *from = (const unsigned_type *)rows[j] + start;   \
                    if (stack->weights[0] > 0)                                            \
                        for (int k = 0; k < BLOCK; k++)                                   \
                            block[k] += from[k];                                          \
                    else                                                                  \
                        for (int k = 0; k < BLOCK; k++)                                   \
                            block[k] -= from[k];                                          \
                }                                                                         \
            }                                                                             \
            for (int k = 0; k < BLOCK; k++)                                               \
                sums[at + k] = (float)(signed_type)block[k];                              \
        }                                                                                 \
    }

FLAT_ROW_FUNCTION(narrow_flat_row, uint32_t, int32_t)
FLAT_ROW_FUNCTION(wide_flat_row, uint64_t, int64_t)

/* The rest of whole_mean(). Twelve samples are whole pixels of any layout. */
SPECIALISED void scale_row(float *sums, int length, const struct pass *pass)
{
    enum { PERIOD = 12 };
    float scales[PERIOD];
    for (int k = 0; k < PERIOD; k++)
        scales[k] = flat_scale(pass, k % pass->source.channels);
    for (ptrdiff_t at = 0; at < length; at += PERIOD)
        for (int k = 0; k < PERIOD; k++)
            sums[at + k] *= scales[k];
}

SPECIALISED void sum_flat(const struct pass *pass, const struct scratch *scratch, int length)
{
    for (int r = 0; r < SUM_ROWS; r++) {
        if (flat_sums_are_wide(pass))
            wide_flat_row(scratch->sums[r], length, scratch->rows + r, pass);
        else
            narrow_flat_row(scratch->sums[r], length, scratch->rows + r, pass);
        scale_row(scratch->sums[r], length, pass);
    }
}

static void sum_weighted(const struct cpu_pass *call, const struct scratch *scratch, int length)
{
    const struct pass *pass = call->pass;
    for (int s = 0; s < pass->sparse.stack_count; s += CHAIN_STACKS) {
        const struct stack_chain chain = {pass->sparse.stacks + s,
                                          MIN(pass->sparse.stack_count - s, CHAIN_STACKS),
                                          scratch->rows, pass->source.channels};
        float_routines(call->simd)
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
            sum_flat(pass, &scratch, length);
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
