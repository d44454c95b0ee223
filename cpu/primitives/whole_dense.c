/* Correlation with a full kernel of integers. As in dense.c, each vertical strip of the target is
 * made top to bottom, with the unfinished rows in a ring buffer. Here two source rows are loaded at
 * a time, as a line of pairs (pair_sums.h). A target row that reads the upper one through kernel
 * row j reads the lower one through row j + 1, so j runs from -1. */
#include <stdlib.h>
#include <string.h>

#include "cpu/primitives/pair_sums.h"
#include "cpu/primitives/strips.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

#define RING_BYTES (64 * KIB)

/* Bounds the ring under a tall kernel. Loading rows again costs little there. */
enum { TALLEST_TILE = 256 };

/* Made once for a window, at the start of the scratch. Group g is SUM_ROWS kernel rows from
 * g * SUM_ROWS - 1, and has the terms from starts[g] up to starts[g + 1]. */
struct kernel_terms {
    double empty_sum; /* What a sum starts from: it makes up for the bias of the values. */
    int starts[WHOLE_DENSE_MAX_HEIGHT / SUM_ROWS + 2];
    struct pair_term terms[];
};

struct scratch {
    uint8_t *spare;
    float *values[2]; /* Two source rows; then one target row's sums. */
    struct pair *line;
    int ring_rows;
    double
        *sums; /* A ring of the target rows under way, then a row that takes what is not wanted. */
    size_t pitch, bytes;
};

/* Taken from each value, so that it fits a signed 16-bit integer. */
static int value_bias(const struct pass *pass)
{
    return whole_dense_value_bytes(&pass->levels) == 1 ? 128 : 32768;
}

static int group_count(const struct pass *pass)
{
    return pass->footprint.height / SUM_ROWS + 1;
}

/* A weight beyond 16 bits takes several terms, in each of the two groups that it may be in. */
static size_t terms_bytes(const struct pass *pass)
{
    const int most =
        group_count(pass) * pass->footprint.width + 2 * (pass->whole_dense.gain / INT16_MAX);
    return round_up(sizeof(struct kernel_terms) + (size_t)most * sizeof(struct pair_term), 64);
}

static int tile_width(const struct pass *pass)
{
    /* A row of doubles is the size of two rows of floats. */
    return strip_width(pass, 2 * CLAMP(pass->footprint.height, 16, 40), RING_BYTES);
}

static struct scratch scratch_at(const struct pass *pass, void *block)
{
    const int width = tile_width(pass), line_width = width + pass->footprint.width - 1;
    const size_t line_length = (size_t)line_width * pass->source.channels + ROW_GRAIN;
    struct carver carver = {block, 0};
    struct scratch scratch = {
        .ring_rows = MIN(MIN(pass->footprint.height + 1, TALLEST_TILE), pass->target.height),
        .pitch = row_pitch(width * pass->source.channels),
    };
    scratch.spare = carve(&carver, bordered_bytes(pass->source, line_width));
    for (int k = 0; k < 2; k++)
        scratch.values[k] = carve(&carver, line_length * sizeof(float));
    scratch.line = carve(&carver, line_length * sizeof *scratch.line);
    scratch.sums = carve(&carver, (size_t)(scratch.ring_rows + 1) * scratch.pitch * sizeof(double));
    scratch.bytes = carver.used;
    return scratch;
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return terms_bytes(pass) + threads * scratch_at(pass, NULL).bytes;
}

/* Moves as much of a column's weights into the term as it can hold. False if none was left. */
static bool take_term(struct pair_term *term, int32_t column[SUM_ROWS + 1])
{
    bool any = false;
    for (int r = 0; r <= SUM_ROWS; r++) {
        const int16_t part = (int16_t)CLAMP(column[r], -INT16_MAX, INT16_MAX);
        column[r] -= part;
        any |= part != 0;
        if (r < SUM_ROWS)
            term->weights[r].upper = part;
        if (r > 0)
            term->weights[r - 1].lower = part;
    }
    return any;
}

/* Writes the terms of the group that starts at kernel row j, and returns how many there are. */
static int write_group(struct pair_term *terms, const struct pass *pass, int j)
{
    const struct footprint *footprint = &pass->footprint;
    int count = 0;
    for (int i = 0; i < footprint->width; i++) {
        int32_t column[SUM_ROWS + 1] = {0};
        for (int row = MAX(j, 0); row <= j + SUM_ROWS && row < footprint->height; row++)
            column[row - j] = pass->whole_dense.weights[row * footprint->width + i];
        struct pair_term term = {.offset = (uint16_t)(i * pass->source.channels)};
        while (take_term(&term, column))
            terms[count++] = term;
    }
    return count;
}

/* Cuts terms into chains whose weights' magnitudes add up to at most `limit` in each row. */
static void cut_chains(struct pair_term *terms, int count, int limit)
{
    for (int first = 0, end; first < count; first = end) {
        int gains[SUM_ROWS] = {0};
        for (end = first; end < count; end++) {
            bool fits = true;
            for (int r = 0; r < SUM_ROWS; r++) {
                gains[r] += abs(terms[end].weights[r].upper) + abs(terms[end].weights[r].lower);
                fits &= gains[r] <= limit;
            }
            if (!fits)
                break;
        }
        terms[first].chain_length = (uint16_t)(end - first);
    }
}

static void write_terms(struct kernel_terms *kernel, const struct pass *pass)
{
    int64_t total = 0;
    for (int n = 0; n < pass->footprint.width * pass->footprint.height; n++)
        total += pass->whole_dense.weights[n];
    kernel->empty_sum = (double)(total * value_bias(pass));
    kernel->starts[0] = 0;
    for (int g = 0; g < group_count(pass); g++) {
        struct pair_term *terms = kernel->terms + kernel->starts[g];
        const int count = write_group(terms, pass, g * SUM_ROWS - 1);
        cut_chains(terms, count, INT32_MAX / value_bias(pass));
        kernel->starts[g + 1] = kernel->starts[g] + count;
    }
}

/* Loads the tile's source rows `index` and `index` + 1. */
SPECIALISED void load_line(const struct cpu_pass *call, const struct scratch *scratch,
                           struct rect tile, int index)
{
    const struct pass *pass = call->pass;
    const struct footprint *footprint = &pass->footprint;
    const int count = tile.width + footprint->width - 1, bias = value_bias(pass);
    for (int k = 0; k < 2; k++)
        load_row(call, scratch->values[k], tile.x + footprint->left,
                 tile.y + footprint->top + index + k, count, footprint->border, scratch->spare);
    const float unit = whole_dense_unit(&pass->levels);
    const float *upper = scratch->values[0], *lower = scratch->values[1];
    struct pair *line = scratch->line;
    for (int i = 0; i < count * pass->source.channels; i++)
        line[i] = (struct pair){(int16_t)(whole_dense_value(upper[i], unit) - bias),
                                (int16_t)(whole_dense_value(lower[i], unit) - bias)};
}

/* Kernel row j takes the line to target row `index` - j. */
static void spread_line(const struct cpu_pass *call, const struct scratch *scratch,
                        struct rect tile, int index)
{
    const struct kernel_terms *kernel = call->scratch;
    pair_sum_routine *add_pairs = pair_sum_routine_for(call->simd);
    const int first_row = MAX(index - call->pass->footprint.height + 1, 0);
    const int first_group = MAX(index + 2 - tile.height, 0) / SUM_ROWS;
    int row = index + 1 - first_group * SUM_ROWS, slot = row % scratch->ring_rows;
    for (int g = first_group; row >= first_row; g++) {
        double *sums[SUM_ROWS];
        for (int r = 0; r < SUM_ROWS; r++, row--) {
            const bool wanted = row >= first_row && row < tile.height;
            sums[r] = scratch->sums + (size_t)(wanted ? slot : scratch->ring_rows) * scratch->pitch;
            slot = (slot > 0 ? slot : scratch->ring_rows) - 1;
        }
        for (int t = kernel->starts[g]; t < kernel->starts[g + 1];
             t += kernel->terms[t].chain_length)
            add_pairs(sums, tile.width * call->source.shape.channels, scratch->line,
                      &kernel->terms[t]);
    }
}

/* Stores the tile's row `index`, and clears its place in the ring. */
SPECIALISED void finish_row(const struct cpu_pass *call, const struct scratch *scratch,
                            struct rect tile, int index)
{
    const struct kernel_terms *kernel = call->scratch;
    const double empty_sum = kernel->empty_sum;
    const float scale = call->pass->whole_dense.scale;
    double *sums = scratch->sums + (size_t)(index % scratch->ring_rows) * scratch->pitch;
    float *scaled = scratch->values[0];
    for (int i = 0; i < tile.width * call->source.shape.channels; i++) {
        scaled[i] = (float)(empty_sum + sums[i]) * scale;
        sums[i] = 0;
    }
    store_row(call, scaled, tile.x, tile.y + index, tile.width, scratch->spare);
}

SPECIALISED void filter_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    const struct pass *pass = call->pass;
    void *block = (uint8_t *)call->scratch + scratch_bytes(pass, thread);
    const struct scratch scratch = scratch_at(pass, block);
    memset(block, 0, scratch.bytes);
    const size_t line_cost =
        scratch.pitch * (size_t)pass->footprint.width * (size_t)scratch.ring_rows;
    struct pace pace = {call->work, 0};
    for (int index = 0, finished = 0; finished < tile.height; index += 2) {
        if (!pace_continue(&pace, line_cost))
            return;
        load_line(call, &scratch, tile, index);
        spread_line(call, &scratch, tile, index);
        while (finished < tile.height && finished + pass->footprint.height <= index + 2)
            finish_row(call, &scratch, tile, finished++);
    }
}

VECTORISED_TASK(tile_task, filter_tile)

static bool run(const struct cpu_pass *call, struct rect window)
{
    const struct pass *pass = call->pass;
    const int width = tile_width(pass);
    int height = strip_height(call, window, width, 32);
    if (pass->footprint.height >= TALLEST_TILE)
        height = MIN(height, TALLEST_TILE);
    write_terms(call->scratch, pass);
    return cpu_for_each_tile(call, window, width, height, tile_task(call->simd), NULL);
}

const struct cpu_primitive cpu_whole_dense = {scratch_bytes, run};
