#include "filter/planner/windows.h"

#include "filter/plan/arithmetic.h"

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
    case PRIMITIVE_BOX:
    case PRIMITIVE_EXTREME:
        return (struct halo){pass->footprint.width - 1, pass->footprint.height - 1};
    default: /* The others do their work for each target pixel. */
        return (struct halo){0, 0};
    }
}

static double window_cost(struct rect window, struct halo halo)
{
    return (window.width + halo.x) * (window.height + halo.y) + WINDOW_OVERHEAD;
}

static bool overlap(struct rect a, struct rect b)
{
    const struct rect common = rect_overlap(a, b);
    return common.width > 0 && common.height > 0;
}

static struct rect hull(struct rect a, struct rect b)
{
    const int left = MIN(a.x, b.x), right = MAX(a.x + a.width, b.x + b.width);
    const int top = MIN(a.y, b.y), bottom = MAX(a.y + a.height, b.y + b.height);
    return (struct rect){left, top, right - left, bottom - top};
}

/* Adds a window, merging into it every one that it overlaps, or whose bounding box with it is
 * cheaper to compute than the two apart. */
static void add(struct windows *windows, struct rect added, struct halo halo)
{
    for (int i = 0; i < windows->count;) {
        const struct rect other = windows->rects[i], both = hull(added, other);
        const bool full = windows->count == COVERAGE_MAX_REGIONS;
        if (full || overlap(added, other) ||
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

static void join_all_if_cheaper(struct windows *windows, struct halo halo)
{
    struct rect all = windows->rects[0];
    double apart = 0;
    for (int i = 0; i < windows->count; i++) {
        all = hull(all, windows->rects[i]);
        apart += window_cost(windows->rects[i], halo);
    }
    if (window_cost(all, halo) <= apart) {
        windows->rects[0] = all;
        windows->count = 1;
    }
}

void windows_cover(struct windows *windows, const struct pass *pass, const struct region *regions,
                   int region_count)
{
    const struct halo halo = halo_of(pass);
    windows->count = 0;
    for (int i = 0; i < region_count; i++)
        add(windows, regions[i].bounds, halo);
    join_all_if_cheaper(windows, halo);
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

void windows_feed(struct windows *windows, const struct pass *pass, const struct pass *reader)
{
    const struct halo halo = halo_of(pass);
    const struct footprint *footprint = &reader->footprint;
    windows->count = 0;
    for (int w = 0; w < reader->window_count; w++) {
        const struct rect window = reader->windows[w];
        const int left = window.x + footprint->left, top = window.y + footprint->top;
        const struct span across = {left, left + window.width + footprint->width - 2};
        const struct span down = {top, top + window.height + footprint->height - 2};
        struct span xs[2], ys[2];
        const int x_count = spans_read(across, reader->source.width, footprint->border, xs);
        const int y_count = spans_read(down, reader->source.height, footprint->border, ys);
        for (const struct span *y = ys; y < ys + y_count; y++)
            for (const struct span *x = xs; x < xs + x_count; x++)
                add(windows,
                    (struct rect){x->first, y->first, x->last - x->first + 1,
                                  y->last - y->first + 1},
                    halo);
    }
    join_all_if_cheaper(windows, halo);
}
