/* A wide Gaussian along one axis, as three matrices: shrink, blur and enlarge. */
#pragma once

#include "filter/planner/matrix.h"

/* How closely the weights follow a true Gaussian. */
struct gaussian_precision {
    double reach;      /* Where a narrow kernel is cut, in sigmas. */
    double wide_sigma; /* From this sigma on, shrinking first is quicker than a narrow kernel. */
    double nodes;      /* The fewest nodes of the coarse grid in one sigma. */
    double grid_reach; /* Where the blur on that grid is cut. */
};

struct gaussian_axis {
    enum axis axis;
    int size;
    double sigma;
    enum border border;
    const struct gaussian_precision *precision;
};

struct gaussian_matrices {
    struct matrix_draft shrink, blur, enlarge;
};

/* After how many pixels the border repeats the axis, or 0 if it never does. */
static inline int border_period(int size, enum border border)
{
    if (border == BORDER_REFLECT || border == BORDER_MIRROR)
        return 2 * size - (border == BORDER_MIRROR ? 2 : 0);
    return border == BORDER_WRAP ? size : 0;
}

/* Needs a sigma of 3 or more, and no more than the border's period if it has one. */
bool gaussian_axis_plan_coarse(struct planner *planner, const struct gaussian_axis *axis,
                               struct gaussian_matrices *matrices, struct error *error);
