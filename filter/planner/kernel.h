/* A matrix of weights, and a view of a rectangle of one. */
#pragma once

#include "filter/planner/planner.h"

struct kernel_totals {
    double sum, gain;        /* Of the weights, and of their absolute values. */
    bool positive, negative; /* Whether any weight is. */
};

/* The arrays belong to the arena that the kernel was read into. Steps may share them. */
struct kernel {
    int width, height;
    double *weights; /* In reading order; or NULL, for the outer product of `x` and `y`. */
    double *x, *y;
    bool flat; /* It came as a flat list, and is one row until its step gives it sides. */
    struct kernel_totals totals; /* Only of a kernel that was read. */
};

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
