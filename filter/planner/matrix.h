/* Builds the banded matrices of a resample pass. The plan owns their tables, and functions here
 * fail as planner_table() does. */
#pragma once

#include "filter/planner/planner.h"

/* A matrix while its tables may still be written. */
struct matrix_draft {
    struct resample_matrix matrix;
    int32_t *first;
    float *weights;
};

/* Gives `draft` the axis, sizes and taps of `matrix`, and cleared tables. */
bool matrix_allocate(struct planner *planner, struct resample_matrix matrix,
                     struct matrix_draft *draft, struct error *error);

static inline float *matrix_row(const struct matrix_draft *draft, int output)
{
    return draft->weights + (size_t)output * draft->matrix.taps;
}

/* The start of a band that would start at `first`, once it is slid inside the input. */
static inline int matrix_band_inside(const struct resample_matrix *matrix, int64_t first)
{
    return (int)CLAMP(first, 0, matrix->in_size - matrix->taps);
}

/* One kernel slid along an axis: output o is centred on input `origin` + o * `stride`. Unless the
 * border is clamp or zero, every centre must be on the axis. */
struct sliding_kernel {
    enum axis axis;
    int in_size, out_size;
    int origin, stride;
    const double *weights; /* 2 * radius + 1 of them. */
    int radius;
    enum border border;
};

bool matrix_of_sliding_kernel(struct planner *planner, const struct sliding_kernel *kernel,
                              struct matrix_draft *draft, struct error *error);
