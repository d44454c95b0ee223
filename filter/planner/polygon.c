#include "filter/planner/polygon.h"

#include <stdlib.h>
#include <string.h>

/* A pixel's centre on the outline is inside, whatever the rounding. */
#define OUTLINE_WIDTH 1e-9

int pixel_at(double position, int size)
{
    return (int)fmin(fmax(floor(position), 0), size - 1);
}

struct rect pixels_between(double low_x, double low_y, double high_x, double high_y,
                           struct shape image)
{
    const double inset = 0.5 - 1e-3; /* The slack allows for rounding at the outline. */
    const int left = pixel_at(low_x + inset, image.width),
              top = pixel_at(low_y + inset, image.height);
    const int right = pixel_at(high_x - inset, image.width);
    const int bottom = pixel_at(high_y - inset, image.height);
    return (struct rect){left, top, MAX(right - left, 0) + 1, MAX(bottom - top, 0) + 1};
}

/* The first row whose centre is at or below `y`. */
static int row_from(double y, struct shape image)
{
    return (int)fmin(fmax(ceil(y - 0.5), 0), image.height);
}

static struct edge edge_between(const double from[2], const double to[2], double reach,
                                struct shape image)
{
    const double dx = to[0] - from[0], dy = to[1] - from[1], square = dx * dx + dy * dy;
    const double top = MIN(from[1], to[1]), bottom = MAX(from[1], to[1]);
    const int first_row = row_from(top, image), end_row = row_from(bottom, image);
    return (struct edge){
        .near = pixels_between(MIN(from[0], to[0]) - reach, top - reach,
                               MAX(from[0], to[0]) + reach, bottom + reach, image),
        .first_row = first_row,
        .end_row = end_row,
        .x = from[0],
        .y = from[1],
        .dx = dx,
        .dy = dy,
        .slope = first_row < end_row ? dx / dy : 0,
        .inverse_square = square > 1e-30 ? 1 / square : 0,
    };
}

struct crossing {
    int column, winding; /* The first pixel to its right. */
};

static int by_column(const void *a, const void *b)
{
    return ((const struct crossing *)a)->column - ((const struct crossing *)b)->column;
}

static bool holds_a_pixel_of_row(const struct edge *edges, int count, int y, int width)
{
    struct crossing crossings[POLYGON_MAX_CORNERS];
    size_t found = 0;
    for (const struct edge *edge = edges; edge < edges + count; edge++)
        if (y >= edge->first_row && y < edge->end_row)
            crossings[found++] = (struct crossing){pixel_at(edge_crossing(edge, y) + 1, width + 1),
                                                   edge_winding(edge)};
    qsort(crossings, found, sizeof *crossings, by_column);
    int winding = 0;
    for (size_t i = 0; i + 1 < found; i++) {
        winding += crossings[i].winding;
        if (winding != 0 && crossings[i].column < crossings[i + 1].column)
            return true;
    }
    return false;
}

/* Whether it grows over the pixel at a corner or at the middle of an edge. Even one that is only a
 * line, or lies just outside the image, may do so. */
static bool grows_over_a_pixel(const struct region *region, const struct edge *edges,
                               struct shape image)
{
    for (int i = 0; i < 2 * region->edge_count; i++) {
        const struct edge *edge = &edges[i / 2];
        const double along = i % 2 * 0.5;
        const int x = pixel_at(edge->x + along * edge->dx, image.width);
        const int y = pixel_at(edge->y + along * edge->dy, image.height);
        if (edge_distance_squared(edge, x, y) <= region->grow * region->grow)
            return true;
    }
    return false;
}

/* Tries some of the rows that the edges cross, starting from the middle. So a sliver that holds a
 * few pixels by chance may be taken to hold none. To bound the time, it tries
 * fewer rows once a step's polygons have wasted many tests. */
static bool holds_a_pixel(const struct region *region, const struct edge *edges, struct shape image,
                          int *wasted_tests)
{
    enum { FEWEST_ROWS = 15, TESTS_FOR_ONE = 1 << 12, TESTS_FOR_ALL = 1 << 15 };
    const int count = region->edge_count;
    const int tests = *wasted_tests < TESTS_FOR_ALL ? TESTS_FOR_ONE : 0;
    int top = image.height, end = 0;
    for (const struct edge *edge = edges; edge < edges + count; edge++) {
        top = MIN(top, edge->first_row);
        end = MAX(end, edge->end_row);
    }
    const int rows = MIN(end - top, MAX(tests / count, FEWEST_ROWS));
    for (int i = 0; i < rows; i++) {
        const int from_middle = (i + rows / 2) % rows;
        const int y = top + (2 * from_middle + 1) * (end - top) / (2 * rows);
        if (holds_a_pixel_of_row(edges, count, y, image.width))
            return true;
        *wasted_tests += count;
    }
    return false;
}

bool polygon_place(struct region *region, struct edge *edges, const struct outline *outline,
                   struct shape image, int *wasted_tests)
{
    const int count = region->edge_count = outline->corner_count;
    region->grow += OUTLINE_WIDTH;
    for (int i = 0; i < count; i++) {
        edges[i] = edge_between(outline->corners[i], outline->corners[(i + 1) % count],
                                region->grow + region->feather, image);
        region->bounds = i ? rect_hull(region->bounds, edges[i].near) : edges[i].near;
    }
    return grows_over_a_pixel(region, edges, image) ||
           holds_a_pixel(region, edges, image, wasted_tests);
}

/* Its sign tells on which side of the line from `a` to `b` the point lies. */
static double side_of(const double a[2], const double b[2], const double point[2])
{
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0]);
}

void polygon_uncross(double (*corners)[2], int count)
{
    const bool closed =
        count == 5 && corners[4][0] == corners[0][0] && corners[4][1] == corners[0][1];
    for (int i = 0; i < 2 && (count == 4 || closed); i++) {
        double *a = corners[i], *b = corners[i + 1], *c = corners[i + 2], *d = corners[(i + 3) % 4];
        if (side_of(a, b, c) * side_of(a, b, d) < 0 && side_of(c, d, a) * side_of(c, d, b) < 0) {
            const double was_b[] = {b[0], b[1]};
            memcpy(b, c, sizeof was_b);
            memcpy(c, was_b, sizeof was_b);
        }
    }
}
