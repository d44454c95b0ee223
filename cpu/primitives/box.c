/* Running sums, so that the cost is flat in the radius. Each source column's sum over the box's
 * rows is kept up as a tile is made top to bottom, and for each target row a window slides along
 * those sums. Borders only choose which rows and columns come and go: none is summed twice. */
#include <assert.h>

#include "cpu/primitives/box_rows.h"
#include "cpu/primitives/strips.h"
#include "filter/plan/arithmetic.h"

/* Pixels whose means are held at a time, so that they are stored from the first cache. */
enum { MEANS_WIDTH = 512 };

/* Source columns from `start`, going on from column 0 after the last. */
struct columns {
    int start, count;
};

struct lane {
    const struct box_routines *routines;
    bool wide;
    size_t pixel_bytes; /* Of column sums. */
    uint8_t *sums;
    uint32_t *times; /* How often each column is in the first window of a row, less its last. */
    float *means;
    uint8_t *zeros; /* A source row of them, or a pixel of column sums. */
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

/* Wide beside the box, since neighbouring tiles both sum the columns that they share. */
static int tile_width(const struct pass *pass)
{
    return MIN(MAX(4096, 4 * pass->footprint.width), pass->target.width);
}

static struct lane lane_at(const struct pass *pass, void *scratch)
{
    const int columns = MIN(tile_width(pass) + pass->footprint.width - 1, pass->source.width);
    const size_t means =
        (size_t)MIN(MEANS_WIDTH, pass->target.width) * (size_t)pass->source.channels;
    struct carver carver = {scratch, 0};
    struct lane lane = {.wide = greatest_sum(pass) > INT32_MAX};
    lane.pixel_bytes = (size_t)pass->source.channels * (lane.wide ? 8 : 4);
    lane.sums_bytes = (size_t)columns * lane.pixel_bytes + BOX_OVERRUN * sizeof(uint64_t);
    lane.times_bytes = (size_t)columns * sizeof *lane.times;
    lane.zeros_bytes = bordered_bytes(pass->source, columns);
    lane.sums = carve(&carver, lane.sums_bytes);
    lane.times = carve(&carver, lane.times_bytes);
    lane.means = carve(&carver, (means + ROW_GRAIN) * sizeof(float));
    lane.zeros = carve(&carver, lane.zeros_bytes);
    for (int i = 0; i < 2; i++)
        lane.spares[i] = carve(&carver, lane.zeros_bytes);
    lane.bytes = carver.used;
    return lane;
}

static size_t scratch_bytes(const struct pass *pass, unsigned lanes)
{
    return lanes * lane_at(pass, NULL).bytes;
}

/* The columns behind `count` bordered indices from `x`, some of which are inside the image. */
static struct columns columns_behind(const struct pass *pass, int x, int count)
{
    const int width = pass->source.width;
    const enum border border = pass->footprint.border;
    if (count >= width)
        return (struct columns){0, width};
    if (border == BORDER_WRAP)
        return (struct columns){border_index(x, width, border), count};
    /* Against the edge, they hold every column that the indices beyond it fold back to. */
    return (struct columns){CLAMP(x, 0, width - count), count};
}

/* Which of the lane's column sums a source column has. */
static int column_place(const struct lane *lane, int column, int width)
{
    return column - lane->columns.start + (column < lane->columns.start ? width : 0);
}

static void prepare_lane(struct lane *lane, const struct cpu_pass *call, struct rect tile)
{
    const struct footprint *footprint = &call->pass->footprint;
    const int width = call->source.shape.width, left = tile.x + footprint->left;
    lane->routines = box_routines(call->simd);
    lane->columns = columns_behind(call->pass, left, tile.width + footprint->width - 1);
    assert(lane->sums);
    memset(lane->sums, 0, lane->sums_bytes);
    memset(lane->times, 0, lane->times_bytes);
    memset(lane->zeros, 0, lane->zeros_bytes);

    int begin = lane->columns.count, end = 0;
    for (int i = 0; i < footprint->width - 1; i++) {
        const int column = border_index(left + i, width, footprint->border);
        if (column < 0)
            continue;
        const int place = column_place(lane, column, width);
        lane->times[place]++;
        begin = MIN(begin, place);
        end = MAX(end, place + 1);
    }
    lane->first_window = (struct columns){begin, MAX(end - begin, 0)};
}

/* Rows are the source's own, or -1 for none. */
static void update_columns(const struct cpu_pass *call, const struct lane *lane, int entering,
                           int times, int leaving)
{
    const int rows[2] = {entering, leaving};
    const uint8_t *pixels[2];
    for (int i = 0; i < 2; i++)
        pixels[i] = rows[i] < 0
                        ? lane->zeros
                        : bordered_pixels(&call->source, lane->columns.start, rows[i],
                                          lane->columns.count, BORDER_WRAP, lane->spares[i]);
    lane->routines->update_columns(lane->sums, pixels[0], times, pixels[1], lane->columns.count,
                                   call->pass, lane->wide);
}

/* Sums the rows of the box at the top of the tile. False if stopped. */
static bool fill_columns(const struct cpu_pass *call, const struct lane *lane, int top,
                         struct pace *pace)
{
    const struct footprint *footprint = &call->pass->footprint;
    for (int j = 0; j < footprint->height;) {
        const struct stretch rows = border_stretch(top + j, footprint->height - j,
                                                   call->source.shape.height, footprint->border);
        const int times = rows.step == 0 ? rows.length : 1;
        update_columns(call, lane, rows.index, times, -1);
        j += times;
        if (!pace_continue(pace, lane->sums_bytes))
            return false;
    }
    return true;
}

/* The column sums at bordered indices from `x`. Lowers *count to as far as the walk holds. */
static struct column_walk walk_from(const struct cpu_pass *call, const struct lane *lane, int x,
                                    int *count)
{
    const struct shape source = call->source.shape;
    const struct stretch stretch =
        border_stretch(x, *count, source.width, call->pass->footprint.border);
    *count = stretch.length;
    if (stretch.index < 0)
        return (struct column_walk){lane->zeros, 0};
    const size_t place = (size_t)column_place(lane, stretch.index, source.width);
    return (struct column_walk){lane->sums + place * lane->pixel_bytes,
                                (ptrdiff_t)stretch.step * source.channels};
}

static void make_row(const struct cpu_pass *call, const struct lane *lane, struct box_window window,
                     struct rect tile, int y)
{
    const struct footprint *footprint = &call->pass->footprint;
    const struct columns first = lane->first_window;
    lane->routines->fill_window(&window, lane->sums + (size_t)first.start * lane->pixel_bytes,
                                lane->times + first.start, first.count, lane->wide);
    for (int x = tile.x, end = tile.x + tile.width; x < end;) {
        const int left = x + footprint->left;
        int count = MIN(MEANS_WIDTH, end - x);
        const struct column_walk entering =
            walk_from(call, lane, left + footprint->width - 1, &count);
        const struct column_walk leaving = walk_from(call, lane, left, &count);
        lane->routines->slide_window(&window, lane->means, entering, leaving, count, lane->wide);
        store_row(call, lane->means, x, y, count, lane->spares[0]);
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

static void filter_tile(const struct cpu_pass *call, struct rect tile, unsigned lane_index,
                        void *context)
{
    (void)context;
    const struct pass *pass = call->pass;
    const struct footprint *footprint = &pass->footprint;
    const struct box_window window = empty_window(pass);
    const int height = pass->source.height;
    struct lane lane = lane_at(pass, (uint8_t *)call->scratch + scratch_bytes(pass, lane_index));
    struct pace pace = {call->work, 0};
    prepare_lane(&lane, call, tile);
    if (!fill_columns(call, &lane, tile.y + footprint->top, &pace))
        return;
    for (int y = tile.y; y < tile.y + tile.height && pace_continue(&pace, 4 * lane.sums_bytes);
         y++) {
        const int above = y + footprint->top - 1;
        if (y > tile.y)
            update_columns(call, &lane,
                           border_index(above + footprint->height, height, footprint->border), 1,
                           border_index(above, height, footprint->border));
        make_row(call, &lane, window, tile, y);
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
