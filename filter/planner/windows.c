/* The regions' bounds are merged into a limited number of rectangles, and each earlier pass of the
 * step computes only what those read. A step with a mask or `invert` can reach anywhere, so it has
 * no windows. */
#include "filter/planner/windows.h"

#include "filter/plan/varying.h"

/* What it costs to start on a window at all, in pixels. */
enum { WINDOW_OVERHEAD = 64 * 64 };

/* How much wider and taller than a window the area is that a pass has to work through. */
struct halo {
    double x, y;
};

static double resample_halo(const struct pass *pass, enum axis axis)
{
    double span = 1;
    for (int i = pass->resample.matrix_count - 1; i >= 0; i--) {
        const struct resample_matrix *matrix = &pass->resample.matrices[i];
        if (matrix->axis == axis)
            span = (span - 1) * matrix->in_size / matrix->out_size + matrix->taps;
    }
    return span - 1;
}

static struct halo halo_of(const struct pass *pass)
{
    switch (pass->primitive) {
    case PRIMITIVE_RESAMPLE:
        return (struct halo){resample_halo(pass, AXIS_X), resample_halo(pass, AXIS_Y)};
    case PRIMITIVE_BLOCK_MEAN:
        return (struct halo){pass->block_mean.block - 1, pass->block_mean.block - 1};
    case PRIMITIVE_SEPARABLE:
    case PRIMITIVE_SPARSE:
    case PRIMITIVE_VARYING_DISK:
    case PRIMITIVE_BOX:
    case PRIMITIVE_EXTREME:
    case PRIMITIVE_SWEEP:
        return (struct halo){pass->footprint.width - 1, pass->footprint.height - 1};
    default: /* The others do their work for each target pixel. */
        return (struct halo){0, 0};
    }
}

static double window_cost(struct rect window, struct halo halo)
{
    return (window.width + halo.x) * (window.height + halo.y) + WINDOW_OVERHEAD;
}

/* Adds a window, merging into it every one that it overlaps, or whose bounding box with it is
 * cheaper to compute than the two apart. */
static void add(struct windows *windows, struct rect added, struct halo halo)
{
    for (int i = 0; i < windows->count;) {
        const struct rect other = windows->rects[i], both = rect_hull(added, other);
        const bool full = windows->count == MAX_WINDOWS;
        if (full || !rect_is_empty(rect_overlap(added, other)) ||
            window_cost(both, halo) <= window_cost(added, halo) + window_cost(other, halo)) {
            added = both;
            windows->rects[i] = windows->rects[--windows->count];
            i = 0;
        } else {
            i++;
        }
    }
    windows->rects[windows->count++] = added;
}

/* A mix passes quickly over pixels that it does not cover, and the device needs a launch for each
 * window. So with more windows than this, one around them all is quicker. */
enum { MIX_MOST_WINDOWS = 32 };

static void join_all_if_cheaper(struct windows *windows, const struct pass *pass, struct halo halo)
{
    struct rect all = windows->rects[0];
    double apart = 0;
    for (int i = 0; i < windows->count; i++) {
        all = rect_hull(all, windows->rects[i]);
        apart += window_cost(windows->rects[i], halo);
    }
    const bool only_covered = pass->primitive == PRIMITIVE_MIX && blend_keeps_base(pass->mix.blend);
    if (window_cost(all, halo) <= apart || (only_covered && windows->count > MIX_MOST_WINDOWS)) {
        windows->rects[0] = all;
        windows->count = 1;
    }
}

/* add() compares a window with all the others. So very many regions are first merged with their
 * neighbours, in the cells of a grid. */
static void add_by_cell(struct windows *windows, const struct region *regions, int region_count,
                        struct shape shape, struct halo halo)
{
    enum { SIDE = 16 };
    struct rect cells[SIDE * SIDE] = {0};
    for (int i = 0; i < region_count; i++) {
        const struct rect bounds = regions[i].bounds;
        struct rect *cell =
            &cells[bounds.y * SIDE / shape.height * SIDE + bounds.x * SIDE / shape.width];
        *cell = rect_is_empty(*cell) ? bounds : rect_hull(*cell, bounds);
    }
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        if (!rect_is_empty(cells[i]))
            add(windows, cells[i], halo);
}

void windows_cover(struct windows *windows, const struct pass *pass, const struct region *regions,
                   int region_count)
{
    const struct halo halo = halo_of(pass);
    windows->count = 0;
    if (region_count > MAX_WINDOWS)
        add_by_cell(windows, regions, region_count, pass->target, halo);
    else
        for (int i = 0; i < region_count; i++)
            add(windows, regions[i].bounds, halo);
    join_all_if_cheaper(windows, pass, halo);
}

struct span {
    int first, last;
};

/* The spans of the axis that the indices of `reach` read, after the border rule. At least one index
 * must be inside the axis. Returns how many spans there are. */
static int spans_read(struct span reach, int size, enum border border, struct span spans[2])
{
    if (border == BORDER_WRAP && reach.last - reach.first + 1 < size) {
        const int first = border_index(reach.first, size, border);
        const int last = border_index(reach.last, size, border);
        spans[0] = (struct span){first, first <= last ? last : size - 1};
        spans[1] = (struct span){0, last};
        return first <= last ? 1 : 2;
    }
    if (border == BORDER_WRAP) {
        reach = (struct span){0, size - 1};
    } else if (border == BORDER_REFLECT || border == BORDER_MIRROR) {
        /* An overhang folds back by at most its length. */
        reach = (struct span){MIN(reach.first, 2 * (size - 1) - reach.last),
                              MAX(reach.last, -reach.first)};
    }
    spans[0] = (struct span){MAX(reach.first, 0), MIN(reach.last, size - 1)};
    return 1;
}

/* The indices along an axis that `reader` reads to make `made`, before the border rule. */
static struct span reach_of(const struct pass *reader, bool as_source, enum axis axis,
                            struct span made)
{
    if (reader->primitive == PRIMITIVE_VARYING_GAUSSIAN) {
        const struct varying_gaussian *gaussian = &reader->varying_gaussian;
        const struct varying_axis *along = axis == AXIS_X ? &gaussian->x : &gaussian->y;
        return as_source ? (struct span){gaussian_nearest(along, made.first) - GAUSSIAN_RADIUS,
                                         gaussian_nearest(along, made.last) + GAUSSIAN_RADIUS}
                         : made;
    }
    if (reader->primitive != PRIMITIVE_RESAMPLE) {
        const struct footprint *footprint = &reader->footprint;
        const int start = axis == AXIS_X ? footprint->left : footprint->top;
        const int length = axis == AXIS_X ? footprint->width : footprint->height;
        return (struct span){made.first + start, made.last + start + length - 1};
    }
    for (int i = reader->resample.matrix_count - 1; i >= 0; i--) {
        const struct resample_matrix *matrix = &reader->resample.matrices[i];
        if (matrix->axis == axis && matrix->wraps)
            made = (struct span){0, matrix->in_size - 1};
        else if (matrix->axis == axis)
            made = (struct span){matrix->first[made.first],
                                 matrix->first[made.last] + matrix->taps - 1};
    }
    return made;
}

void windows_feed(struct windows *windows, const struct pass *pass, const struct pass *reader,
                  bool as_source)
{
    const struct halo halo = halo_of(pass);
    const struct footprint *footprint = &reader->footprint;
    for (int w = 0; w < reader->window_count; w++) {
        const struct rect window = reader->windows[w];
        const struct span across = reach_of(reader, as_source, AXIS_X,
                                            (struct span){window.x, window.x + window.width - 1});
        const struct span down = reach_of(reader, as_source, AXIS_Y,
                                          (struct span){window.y, window.y + window.height - 1});
        struct span xs[2], ys[2];
        const int x_count = spans_read(across, pass->target.width, footprint->border, xs);
        const int y_count = spans_read(down, pass->target.height, footprint->border, ys);
        for (const struct span *y = ys; y < ys + y_count; y++)
            for (const struct span *x = xs; x < xs + x_count; x++)
                add(windows,
                    (struct rect){x->first, y->first, x->last - x->first + 1,
                                  y->last - y->first + 1},
                    halo);
    }
    join_all_if_cheaper(windows, pass, halo);
}
