/* A view of a rectangle of a kernel's weights. */
#pragma once

#include "filter/planner/planner.h"

struct weight_grid {
    const double *weights;
    int width, height, stride;
};

/* Zero outside the rectangle. */
static inline float weight_at(struct weight_grid grid, int i, int j)
{
    const bool inside = i >= 0 && i < grid.width && j >= 0 && j < grid.height;
    return inside ? table_weight(grid.weights[(ptrdiff_t)j * grid.stride + i]) : 0;
}
