/* Correlation with a full kernel. Each vertical strip of the target is made top to bottom, with the
 * unfinished rows in a ring buffer. A source row is loaded once and added into every target row
 * that reads it, through up to SUM_ROWS kernel rows at a time, so that each value read serves
 * several multiply-adds. A target row receives the kernel's rows in order, as plan.h requires. */
#include <string.h>

#include "cpu/primitives/strips.h"

#define RING_BYTES (64 * KIB)

/* Bounds the ring under a kernel of thousands of rows. Loading rows again costs little there. */
enum { TALLEST_TILE = 256 };

/* Kernel rows that are applied together. Their weights outside these columns are zero. */
struct row_group {
    int j, rows;
    int begin, end;
};

/* Made once for a window, at the start of the scratch. */
struct kernel_groups {
    int count;
    struct row_group groups[];
};

struct scratch {
    uint8_t *spare;
    float *line;          /* One source row's values. */
    const float **shifts; /* For each kernel column i, `line` shifted by i pixels. */
    int ring_rows;
    float *sums; /* A ring of the target rows under way. */
    /* A second ring, for kernels of over SUM_RUN rows: the sums of finished runs of rows. */
    float *totals;
    float *row_sums[SUM_ROWS]; /* For kernel rows longer than one chain. */
    size_t pitch, line_bytes, bytes;
};

static bool has_runs_of_rows(const struct pass *pass)
{
    return pass->footprint.height > SUM_RUN;
}

static int tile_width(const struct pass *pass)
{
    /* With a tall kernel the ring may exceed RING_BYTES, since narrower rows would spend too much
     * of their time on set-up. */
    return strip_width(pass, CLAMP(pass->footprint.height, 16, 40), RING_BYTES);
}

static size_t groups_bytes(const struct pass *pass)
{
    const size_t most = (size_t)pass->footprint.height * sizeof(struct row_group);
    return round_up(sizeof(struct kernel_groups) + most, 64);
}

static struct scratch scratch_at(const struct pass *pass, void *block)
{
    const struct footprint *footprint = &pass->footprint;
    const int width = tile_width(pass), line_width = width + footprint->width - 1;
    struct carver carver = {block, 0};
    struct scratch scratch = {
        .ring_rows = MIN(MIN(footprint->height, TALLEST_TILE), pass->target.height),
        .pitch = row_pitch(width * pass->source.channels),
        .line_bytes = (size_t)(line_width * pass->source.channels + ROW_GRAIN) * sizeof(float),
    };
    const size_t ring_bytes = (size_t)scratch.ring_rows * scratch.pitch * sizeof(float);
    scratch.spare = carve(&carver, bordered_bytes(pass->source, line_width));
    scratch.line = carve(&carver, scratch.line_bytes);
    scratch.shifts = carve(&carver, (size_t)footprint->width * sizeof *scratch.shifts);
    scratch.sums = carve(&carver, ring_bytes);
    scratch.totals = carve(&carver, has_runs_of_rows(pass) ? ring_bytes : 0);
    for (int r = 0; r < SUM_ROWS; r++)
        scratch.row_sums[r] = carve(&carver, scratch.pitch * sizeof(float));
    scratch.bytes = carver.used;
    return scratch;
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return groups_bytes(pass) + threads * scratch_at(pass, NULL).bytes;
}

static struct row_group trimmed_row(const struct pass *pass, int j)
{
    const float *weights = pass->dense.weights + (ptrdiff_t)j * pass->footprint.width;
    struct row_group row = {j, 1, 0, pass->footprint.width};
    while (row.begin < row.end && weights[row.begin] == 0)
        row.begin++;
    while (row.begin < row.end && weights[row.end - 1] == 0)
        row.end--;
    return row;
}

/* In multiply-adds for each sample. A single row is bound by loads instead, and counts as 1.5
 * rows. */
static double group_cost(struct row_group group)
{
    return (group.end - group.begin) * MAX(group.rows, 1.5);
}

static void find_groups(struct kernel_groups *kernel, const struct pass *pass)
{
    kernel->count = 0;
    for (int j = 0; j < pass->footprint.height; j++) {
        const struct row_group row = trimmed_row(pass, j);
        if (row.begin == row.end)
            continue;
        if (kernel->count > 0 && j % SUM_RUN != 0) {
            struct row_group *last = &kernel->groups[kernel->count - 1];
            const struct row_group both = {last->j, j - last->j + 1, MIN(last->begin, row.begin),
                                           MAX(last->end, row.end)};
            if (both.rows == last->rows + 1 && both.rows <= SUM_ROWS &&
                group_cost(both) <= group_cost(*last) + group_cost(row)) {
                *last = both;
                continue;
            }
        }
        kernel->groups[kernel->count++] = row;
    }
}

/* Adds `row` to `to`, as a sum of one term with a weight of 1, which is exact. */
static void add_row(const struct cpu_pass *call, float *to, const float *row, int length)
{
    static const float one = 1;
    const struct terms terms = {&row, 1, &one, 0};
    float_routines(call->simd)->sum_terms(&to, 1, length, &terms, SUM_ADD);
}

/* Adds the loaded source row into sums[r], weighted by row r of the group. */
static void apply_group(const struct cpu_pass *call, const struct scratch *scratch,
                        float *const *sums, struct row_group group, int length)
{
    const struct footprint *footprint = &call->pass->footprint;
    const float *weights = call->pass->dense.weights + (ptrdiff_t)group.j * footprint->width;
    if (footprint->width <= SUM_RUN) {
        const struct terms terms = {scratch->shifts + group.begin, group.end - group.begin,
                                    weights + group.begin, footprint->width};
        const bool one_chain = footprint->width * footprint->height <= SUM_RUN;
        source_routines(call->simd, call->pass)
            ->sum_terms(sums, group.rows, length, &terms, one_chain ? SUM_CONTINUE : SUM_ADD);
        return;
    }
    const struct terms terms = {scratch->shifts, group.end, weights, footprint->width};
    weighted_sums(call, scratch->row_sums, group.rows, length, &terms, group.begin);
    for (int r = 0; r < group.rows; r++)
        add_row(call, sums[r], scratch->row_sums[r], length);
}

/* Adds the loaded source row, number `index` of the tile, into every target row that reads it.
 * Kernel row j contributes it to target row index - j. */
static void spread_line(const struct cpu_pass *call, const struct scratch *scratch,
                        struct rect tile, int index)
{
    const struct kernel_groups *kernel = call->scratch;
    const int lowest = MAX(index - tile.height + 1, 0);
    const int lowest_slot = (index - lowest) % scratch->ring_rows;
    for (int g = 0; g < kernel->count && kernel->groups[g].j <= index; g++) {
        struct row_group group = kernel->groups[g];
        const int end = MIN(group.j + group.rows, index + 1);
        group.j = MAX(group.j, lowest);
        group.rows = end - group.j;
        if (group.rows <= 0)
            continue;
        float *sums[SUM_ROWS];
        for (int r = 0; r < group.rows; r++) {
            const int slot = lowest_slot - (group.j + r - lowest);
            sums[r] = scratch->sums +
                      (size_t)(slot < 0 ? slot + scratch->ring_rows : slot) * scratch->pitch;
        }
        apply_group(call, scratch, sums, group, tile.width * call->source.shape.channels);
    }
}

/* Called when target row `index` has received a whole run of SUM_RUN kernel rows, or the kernel's
 * last row. After the last, it stores the row. */
static void end_run(const struct cpu_pass *call, const struct scratch *scratch, struct rect tile,
                    int index, bool last)
{
    const size_t offset = (size_t)(index % scratch->ring_rows) * scratch->pitch;
    float *sums = scratch->sums + offset;
    if (has_runs_of_rows(call->pass)) {
        add_row(call, scratch->totals + offset, sums, tile.width * call->source.shape.channels);
        memset(sums, 0, scratch->pitch * sizeof(float));
        sums = scratch->totals + offset;
    }
    if (last) {
        store_row(call, sums, tile.x, tile.y + index, tile.width, scratch->spare);
        memset(sums, 0, scratch->pitch * sizeof(float));
    }
}

static void prepare_scratch(const struct scratch *scratch, const struct pass *pass)
{
    const size_t ring_bytes = (size_t)scratch->ring_rows * scratch->pitch * sizeof(float);
    memset(scratch->line, 0, scratch->line_bytes);
    memset(scratch->sums, 0, ring_bytes);
    if (has_runs_of_rows(pass))
        memset(scratch->totals, 0, ring_bytes);
    for (int i = 0; i < pass->footprint.width; i++)
        scratch->shifts[i] = scratch->line + (ptrdiff_t)i * pass->source.channels;
}

static void filter_tile(const struct cpu_pass *call, struct rect tile, unsigned thread,
                        void *context)
{
    (void)context;
    const struct pass *pass = call->pass;
    const struct footprint *footprint = &pass->footprint;
    const struct scratch scratch =
        scratch_at(pass, (uint8_t *)call->scratch + scratch_bytes(pass, thread));
    const size_t row_cost = scratch.pitch * (size_t)footprint->width * (size_t)scratch.ring_rows;
    struct pace pace = {call->work, 0};
    prepare_scratch(&scratch, pass);
    for (int index = 0; index < tile.height + footprint->height - 1; index++) {
        if (!pace_continue(&pace, row_cost))
            return;
        load_row(call, scratch.line, tile.x + footprint->left, tile.y + footprint->top + index,
                 tile.width + footprint->width - 1, footprint->border, scratch.spare);
        spread_line(call, &scratch, tile, index);
        for (int j = 0; j < footprint->height; j += SUM_RUN) {
            const int end = MIN(j + SUM_RUN, footprint->height), row = index - (end - 1);
            if (row >= 0 && row < tile.height)
                end_run(call, &scratch, tile, row, end == footprint->height);
        }
    }
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    const struct pass *pass = call->pass;
    const int width = tile_width(pass);
    int height = strip_height(call, window, width, 32);
    if (pass->footprint.height > TALLEST_TILE)
        height = MIN(height, TALLEST_TILE);
    find_groups(call->scratch, pass);
    return cpu_for_each_tile(call, window, width, height, filter_tile, NULL);
}

const struct cpu_primitive cpu_dense = {scratch_bytes, run};
