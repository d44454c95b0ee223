/* The box mean by running sums, so that the cost does not depend on the radius. A tile is made top
 * to bottom. For each source column it keeps the sum over the box's rows, adding the row that
 * enters and subtracting the one that leaves. For each target row, a window then slides along those
 * column sums in the same way. The border rule only chooses which rows and columns enter and leave,
 * so a column that it repeats is still summed once. */
#include <assert.h>

#include "cpu/primitives/box_rows.h"
#include "cpu/primitives/strips.h"
#include "filter/plan/arithmetic.h"

/* Pixels whose means are computed at a time, so that they are still in the L1 cache when stored. */
enum { MEANS_WIDTH = 512 };

/* A range of source columns, which wraps round to column 0 after the last one. */
struct columns {
    int start, count;
};

struct scratch {
    const struct box_routines *routines;
    bool wide;
    size_t pixel_bytes; /* Of column sums. */
    uint8_t *sums;
    /* The border rule can repeat a column. This counts how often each one occurs in the first box
     * of a row, leaving out that box's last column. */
    uint32_t *times;
    float *means;
    uint8_t *zeros; /* Zeros: read as a source row, or as one pixel of column sums. */
    uint8_t *spares[2];
    size_t sums_bytes, times_bytes, zeros_bytes, bytes;
    struct columns columns;
    struct columns first_window; /* The part of `times` that is not zero. */
};

static uint64_t greatest_sum(const struct pass *pass)
{
    const int top = shape_top(pass->source);
    const uint64_t greatest = load_whole(&pass->levels, top, top, pass->source.depth);
    return greatest * (uint64_t)(pass->footprint.width * pass->footprint.height);
}

/* Several times the box's width, since neighbouring tiles both sum the columns of their halo. */
static int tile_width(const struct pass *pass)
{
    return MIN(MAX(4096, 4 * pass->footprint.width), pass->target.width);
}

static struct scratch scratch_at(const struct pass *pass, void *block)
{
    const int columns = MIN(tile_width(pass) + pass->footprint.width - 1, pass->source.width);
    const size_t means =
        (size_t)MIN(MEANS_WIDTH, pass->target.width) * (size_t)pass->source.channels;
    struct carver carver = {block, 0};
    struct scratch scratch = {.wide = greatest_sum(pass) > INT32_MAX};
    scratch.pixel_bytes = (size_t)pass->source.channels * (scratch.wide ? 8 : 4);
    scratch.sums_bytes = (size_t)columns * scratch.pixel_bytes + BOX_OVERRUN * sizeof(uint64_t);
    scratch.times_bytes = (size_t)columns * sizeof *scratch.times;
    scratch.zeros_bytes = bordered_bytes(pass->source, columns);
    scratch.sums = carve(&carver, scratch.sums_bytes);
    scratch.times = carve(&carver, scratch.times_bytes);
    scratch.means = carve(&carver, (means + ROW_GRAIN) * sizeof(float));
    scratch.zeros = carve(&carver, scratch.zeros_bytes);
    for (int i = 0; i < 2; i++)
        scratch.spares[i] = carve(&carver, scratch.zeros_bytes);
    scratch.bytes = carver.used;
    return scratch;
}

static size_t scratch_bytes(const struct pass *pass, unsigned threads)
{
    return threads * scratch_at(pass, NULL).bytes;
}

/* The source columns that `count` indices from `x` read, after the border rule. At least one index
 * is inside the image. */
static struct columns columns_behind(const struct pass *pass, int x, int count)
{
    const int width = pass->source.width;
    const enum border border = pass->footprint.border;
    if (count >= width)
        return (struct columns){0, width};
    if (border == BORDER_WRAP)
        return (struct columns){border_index(x, width, border), count};
    /* Shifted inside the image, the range includes every column that the indices beyond the edge
     * map to. */
    return (struct columns){CLAMP(x, 0, width - count), count};
}

/* The index of a source column among the column sums. */
static int column_place(const struct scratch *scratch, int column, int width)
{
    return column - scratch->columns.start + (column < scratch->columns.start ? width : 0);
}

static void prepare_scratch(struct scratch *scratch, const struct cpu_pass *call, struct rect tile)
{
    const struct footprint *footprint = &call->pass->footprint;
    const int width = call->source.shape.width, left = tile.x + footprint->left;
    scratch->routines = box_routines(call->simd);
    scratch->columns = columns_behind(call->pass, left, tile.width + footprint->width - 1);
    assert(scratch->sums);
    memset(scratch->sums, 0, scratch->sums_bytes);
    memset(scratch->times, 0, scratch->times_bytes);
    memset(scratch->zeros, 0, scratch->zeros_bytes);

    int begin = scratch->columns.count, end = 0;
    for (int i = 0; i < footprint->width - 1; i++) {
        const int column = border_index(left + i, width, footprint->border);
        if (column < 0)
            continue;
        const int place = column_place(scratch, column, width);
        scratch->times[place]++;
        begin = MIN(begin, place);
        end = MAX(end, place + 1);
    }
    scratch->first_window = (struct columns){begin, MAX(end - begin, 0)};
}

/* Adds source row `entering` to the column sums `times` over, and subtracts row `leaving`. Both
 * have been through border_index(), so -1 is a row of zeros. */
static void update_columns(const struct cpu_pass *call, const struct scratch *scratch, int entering,
                           int times, int leaving)
{
    const int rows[2] = {entering, leaving};
    const uint8_t *pixels[2];
    for (int i = 0; i < 2; i++)
        pixels[i] = rows[i] < 0
                        ? scratch->zeros
                        : bordered_pixels(&call->source, scratch->columns.start, rows[i],
                                          scratch->columns.count, BORDER_WRAP, scratch->spares[i]);
    scratch->routines->update_columns(scratch->sums, pixels[0], times, pixels[1],
                                      scratch->columns.count, call->pass, scratch->wide);
}

/* Sums the rows of the box at the top of the tile. False if stopped. */
static bool fill_columns(const struct cpu_pass *call, const struct scratch *scratch, int top,
                         struct pace *pace)
{
    const struct footprint *footprint = &call->pass->footprint;
    for (int j = 0; j < footprint->height;) {
        const struct stretch rows = border_stretch(top + j, footprint->height - j,
                                                   call->source.shape.height, footprint->border);
        const int times = rows.step == 0 ? rows.length : 1;
        update_columns(call, scratch, rows.index, times, -1);
        j += times;
        if (!pace_continue(pace, scratch->sums_bytes))
            return false;
    }
    return true;
}

/* The column sums for indices from `x`, after the border rule. Lowers *count to the number of them
 * that are evenly spaced in memory. */
static struct column_walk walk_from(const struct cpu_pass *call, const struct scratch *scratch,
                                    int x, int *count)
{
    const struct shape source = call->source.shape;
    const struct stretch stretch =
        border_stretch(x, *count, source.width, call->pass->footprint.border);
    *count = stretch.length;
    if (stretch.index < 0)
        return (struct column_walk){scratch->zeros, 0};
    const size_t place = (size_t)column_place(scratch, stretch.index, source.width);
    return (struct column_walk){scratch->sums + place * scratch->pixel_bytes,
                                (ptrdiff_t)stretch.step * source.channels};
}

static void make_row(const struct cpu_pass *call, const struct scratch *scratch,
                     struct box_window window, struct rect tile, int y)
{
    const struct footprint *footprint = &call->pass->footprint;
    const struct columns first = scratch->first_window;
    scratch->routines->fill_window(&window,
                                   scratch->sums + (size_t)first.start * scratch->pixel_bytes,
                                   scratch->times + first.start, first.count, scratch->wide);
    for (int x = tile.x, end = tile.x + tile.width; x < end;) {
        const int left = x + footprint->left;
        int count = MIN(MEANS_WIDTH, end - x);
        const struct column_walk entering =
            walk_from(call, scratch, left + footprint->width - 1, &count);
        const struct column_walk leaving = walk_from(call, scratch, left, &count);
        scratch->routines->slide_window(&window, scratch->means, entering, leaving, count,
                                        scratch->wide);
        store_row(call, scratch->means, x, y, count, scratch->spares[0]);
        x += count;
    }
}

static struct box_window empty_window(const struct pass *pass)
{
    const int area = pass->footprint.width * pass->footprint.height;
    const float unit = whole_unit(&pass->levels, pass->source.depth);
    struct box_window window = {.greatest = greatest_sum(pass), .channels = pass->source.channels};
    for (int c = 0; c < window.channels; c++)
        window.scales[c] = whole_mean_scale(area, c < shape_colours(pass->source) ? unit : 1);
    return window;
}

static void filter_tile(const struct cpu_pass *call, struct rect tile, unsigned thread,
                        void *context)
{
    (void)context;
    const struct pass *pass = call->pass;
    const struct footprint *footprint = &pass->footprint;
    const struct box_window window = empty_window(pass);
    const int height = pass->source.height;
    struct scratch scratch =
        scratch_at(pass, (uint8_t *)call->scratch + scratch_bytes(pass, thread));
    struct pace pace = {call->work, 0};
    prepare_scratch(&scratch, call, tile);
    if (!fill_columns(call, &scratch, tile.y + footprint->top, &pace))
        return;
    for (int y = tile.y; y < tile.y + tile.height && pace_continue(&pace, 4 * scratch.sums_bytes);
         y++) {
        const int above = y + footprint->top - 1;
        if (y > tile.y)
            update_columns(call, &scratch,
                           border_index(above + footprint->height, height, footprint->border), 1,
                           border_index(above, height, footprint->border));
        make_row(call, &scratch, window, tile, y);
    }
}

static bool run(const struct cpu_pass *call, struct rect window)
{
    const int width = tile_width(call->pass);
    /* Every tile starts by summing a whole box's rows, each at a quarter of a target row's cost. */
    const int height = strip_height(call, window, width, call->pass->footprint.height / 2 + 16);
    return cpu_for_each_tile(call, window, width, height, filter_tile, NULL);
}

const struct cpu_primitive cpu_box = {scratch_bytes, run};
