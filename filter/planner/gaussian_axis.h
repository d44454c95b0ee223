/* A wide Gaussian along one axis, as three matrices: shrink, blur and enlarge. */
#pragma once

#include "filter/planner/matrix.h"

struct gaussian_axis {
    enum axis axis;
    int size;
    double sigma;
    enum border border;
    bool precise; /* Spend more, for an error several times smaller. */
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
