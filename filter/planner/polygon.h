/* Works a polygon's corners out into the edges that a mix reads. Any thread. */
#pragma once

#include "filter/plan/mix.h"

enum { POLYGON_MAX_CORNERS = 1024 };

/* A region as a caller describes it, in pixels. */
struct outline {
    enum region_kind kind; /* Never REGION_SOLID. */
    /* For a polygon, the box that holds it. A ramp runs from (x, y) to (x + width, y + height). */
    double x, y, width, height;
    const double (*corners)[2]; /* A polygon's. */
    int corner_count;
    double grow, feather;
    bool found;       /* By blurd, rather than given by the caller. */
    float confidence; /* If found. */
};

/* Fills one of `edges` for each corner, and the region's bounds. Its grow and feather must be set.
 * False if the polygon would not wholly cover any pixel of the image. `wasted_tests` is a count
 * that the polygons of one step share, to bound the time that this takes. */
bool polygon_place(struct region *region, struct edge *edges, const struct outline *outline,
                   struct shape image, int *wasted_tests);

/* Reorders the corners of a quadrilateral whose sides cross, so that it becomes their convex hull.
 * That is a box whose corners were listed row by row. A fifth corner may repeat the first. */
void polygon_uncross(double (*corners)[2], int count);

/* The pixel of an axis that holds `position`, or else the nearest. */
int pixel_at(double position, int size);

/* The pixels whose centres lie from `low` to `high` on each axis, or if none the nearest. */
struct rect pixels_between(double low_x, double low_y, double high_x, double high_y,
                           struct shape image);
