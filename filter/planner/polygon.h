/* Works a polygon's corners out into the edges that a mix reads. Any thread. */
#pragma once

#include "filter/planner/coverage.h"

/* Fills an edge of the draft for each corner, and the region's bounds. Its first_edge, grow and
 * feather must be set. False if the polygon would not wholly cover any pixel of the image. */
bool polygon_place(struct region *region, struct coverage_draft *draft,
                   const struct outline *outline, struct shape image);

/* Reorders the corners of a quadrilateral whose sides cross, so that it becomes their convex hull.
 * That is a box whose corners were listed row by row. A fifth corner may repeat the first. */
void polygon_uncross(double (*corners)[2], int count);

/* The pixel of an axis that holds `position`, or else the nearest. */
int pixel_at(double position, int size);

/* The pixels whose centres lie from `low` to `high` on each axis, or if none the nearest. */
struct rect pixels_between(double low_x, double low_y, double high_x, double high_y,
                           struct shape image);
