/* Erosion and dilation: the least or greatest sample under a footprint.
 *
 * Along a row, level k holds the extreme of the 2^k pixels from each position, and two overlapping
 * entries of one level give any run. That is at most seven vector operations, which beats the three
 * scalar ones of van Herk's method. Down the columns of a rectangle van Herk's method does
 * vectorise, and its cost does not depend on the height. */
#include <string.h>

#include "cpu/primitives/border.h"
#include "cpu/primitives/vectorised.h"

enum { TILE_BYTES = 1536, LEAST_TILE_HEIGHT = 64, LEVELS = 7, VECTOR_BYTES = 32 };

/* One tile's work. After inlining, `greatest` and `depth` are compile-time constants. */
struct extreme {
    bool greatest;
    int depth;
    const struct cpu_pass *call;
    struct rect tile;
    size_t pixel_bytes, tile_bytes;
    /* A row buffer for each level; for a rectangle, its height plus one more follow. */
    uint8_t *rows;
    size_t pitch;
    const uint8_t *levels[LEVELS]; /* Level 0 is often the source itself. */
};

static int tile_width(const struct pass *pass)
{
    return MIN(TILE_BYTES / shape_pixel_bytes(pass->source), pass->source.width);
}

static size_t row_pitch(const struct pass *pass)
{
    return round_up(bordered_bytes(pass->source, tile_width(pass) + pass->footprint.width - 1), 64);
}

static size_t thread_bytes(const struct pass *pass)
{
    return (LEVELS + (pass->extreme.rectangle ? pass->footprint.height + 1 : 0)) * row_pitch(pass);
}

static int level_of(int length)
{
    return 31 - __builtin_clz((unsigned)length);
}

SPECIALISED int pick(const struct extreme *extreme, int a, int b)
{
    return extreme->greatest ? MAX(a, b) : MIN(a, b);
}

SPECIALISED void combine(const struct extreme *extreme, uint8_t *restrict out, const uint8_t *a,
                         const uint8_t *b, size_t bytes)
{
    const int depth = extreme->depth;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)bytes / (depth / 8); i++)
        write_sample(out, i, pick(extreme, read_sample(a, i, depth), read_sample(b, i, depth)),
                     depth);
}

/* Combines a tile's width of `a` and `b` with what `out` holds. */
SPECIALISED void fold(const struct extreme *extreme, uint8_t *restrict out, const uint8_t *a,
                      const uint8_t *b)
{
    const int depth = extreme->depth;
    const ptrdiff_t samples = (ptrdiff_t)extreme->tile_bytes / (depth / 8);
    for (ptrdiff_t i = 0; i < samples; i++) {
        const int sample = pick(extreme, read_sample(a, i, depth), read_sample(b, i, depth));
        write_sample(out, i, pick(extreme, sample, read_sample(out, i, depth)), depth);
    }
}

/* Fills the levels up to `top_level` from row `j` of those that the tile reads. */
SPECIALISED void build_levels(struct extreme *extreme, int j, int top_level)
{
    const struct footprint *footprint = &extreme->call->pass->footprint;
    const int width = extreme->tile.width + footprint->width - 1;
    extreme->levels[0] = bordered_pixels(&extreme->call->source, extreme->tile.x + footprint->left,
                                         extreme->tile.y + footprint->top + j, width,
                                         footprint->border, extreme->rows);
    for (int level = 1, half = 1; level <= top_level; level++, half *= 2) {
        const uint8_t *halves = extreme->levels[level - 1];
        uint8_t *row = extreme->rows + level * extreme->pitch;
        const size_t bytes = (size_t)(width - 2 * half + 1) * extreme->pixel_bytes;
        combine(extreme, row, halves, halves + half * extreme->pixel_bytes,
                round_up(bytes, VECTOR_BYTES));
        extreme->levels[level] = row;
    }
}

/* A run's extreme is that of two entries of one level, which may overlap. */
struct halves {
    const uint8_t *left, *right;
};

SPECIALISED struct halves halves_of(const struct extreme *extreme, int i, int length)
{
    const int level = level_of(length);
    const uint8_t *left = extreme->levels[level] + i * extreme->pixel_bytes;
    return (struct halves){left, left + (length - (1 << level)) * extreme->pixel_bytes};
}

SPECIALISED uint8_t *target_row(const struct extreme *extreme, int j)
{
    return pixel_address(&extreme->call->target, extreme->tile.x, extreme->tile.y + j);
}

/* Van Herk's method. Source rows are cut into segments of the footprint's height, so every
 * footprint is a suffix of one segment and a prefix of the next. One buffer serves both: each new
 * row overwrites a suffix that is no longer needed. */
SPECIALISED void filter_rectangle(struct extreme *extreme)
{
    const struct footprint *footprint = &extreme->call->pass->footprint;
    const int height = footprint->height;
    const size_t pitch = extreme->pitch, bytes = extreme->tile_bytes;
    uint8_t *prefix = extreme->rows + LEVELS * pitch, *segment = prefix + pitch;
    for (int j = 0; j < extreme->tile.height + height - 1; j++) {
        const int slot = j % height;
        uint8_t *row = segment + slot * pitch;
        build_levels(extreme, j, level_of(footprint->width));
        const struct halves halves = halves_of(extreme, 0, footprint->width);
        combine(extreme, row, halves.left, halves.right, bytes);
        if (slot == height - 1) {
            for (uint8_t *suffix = row; suffix > segment; suffix -= pitch)
                fold(extreme, suffix - pitch, suffix, suffix);
            memcpy(target_row(extreme, j - slot), segment, bytes);
        } else if (j >= height) {
            if (slot == 0)
                memcpy(prefix, row, bytes);
            else
                fold(extreme, prefix, row, row);
            combine(extreme, target_row(extreme, j - height + 1), prefix, row + pitch, bytes);
        }
    }
}

/* Each source row is folded, a run at a time, into every target row that reads it. */
SPECIALISED void filter_runs(struct extreme *extreme)
{
    const struct pass *pass = extreme->call->pass;
    const struct run *runs = pass->extreme.runs, *end = runs + pass->extreme.run_count;
    const int height = extreme->tile.height;
    int longest = 1;
    for (const struct run *run = runs; run < end; run++)
        longest = MAX(longest, run->length);
    for (int j = 0; j < height; j++)
        memset(target_row(extreme, j), extreme->greatest ? 0 : 0xff, extreme->tile_bytes);

    for (int j = runs->j; j < height + end[-1].j && work_continue(extreme->call->work); j++) {
        build_levels(extreme, j, level_of(longest));
        while (j - runs->j >= height)
            runs++;
        for (const struct run *run = runs; run < end && run->j <= j; run++) {
            const struct halves halves = halves_of(extreme, run->i, run->length);
            fold(extreme, target_row(extreme, j - run->j), halves.left, halves.right);
        }
    }
}

SPECIALISED void filter_tile(const struct cpu_pass *call, struct rect tile, unsigned thread,
                             bool greatest, int depth)
{
    const size_t pixel_bytes = shape_pixel_bytes(call->source.shape);
    struct extreme extreme = {
        .greatest = greatest,
        .depth = depth,
        .call = call,
        .tile = tile,
        .pixel_bytes = pixel_bytes,
        .tile_bytes = tile.width * pixel_bytes,
        .rows = thread_scratch(call, thread, thread_bytes(call->pass)),
        .pitch = row_pitch(call->pass),
    };
    if (call->pass->extreme.rectangle)
        filter_rectangle(&extreme);
    else
        filter_runs(&extreme);
}

SPECIALISED void extreme_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    if (call->pass->extreme.greatest)
        WITH_DEPTH(call->source.shape, filter_tile, call, tile, thread, true);
    else
        WITH_DEPTH(call->source.shape, filter_tile, call, tile, thread, false);
}

VECTORISED_TASK(extreme_task, extreme_tile)

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return threads * thread_bytes(pass);
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    /* Tiles grow with the footprint, so that the rows read twice stay a fixed share. */
    const int tile_height = MAX(LEAST_TILE_HEIGHT, 6 * call->pass->footprint.height);
    return cpu_for_each_tile(call, window, tile_width(call->pass), tile_height,
                             extreme_task(call->simd), NULL);
}

const struct cpu_primitive cpu_extreme = {.scratch_bytes = scratch_bytes, .run = run};
