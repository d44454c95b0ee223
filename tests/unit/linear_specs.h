/* Seeded random cases for the primitives that sum pixels, on either back end. */
#pragma once

#include "tests/unit/support.h"

struct linear_case {
    struct shape source;
    char *json; /* For plan_from_json(). The caller frees it with free(). */
};

/* Each draws a source with sides up to `max_side` (a "long" case is thin, to stay quick), and a
 * step with any border, alpha rule, offset, output size and regions that its op allows. */
typedef struct linear_case linear_case_maker(int max_side);

linear_case_maker random_separable_case;      /* Outer products, narrow Gaussians, sharpening. */
linear_case_maker random_long_separable_case; /* One side of 100 to 4095. */
linear_case_maker random_dense_case;          /* Sides up to 20, some sparse; disks; motion. */
linear_case_maker random_long_dense_case;     /* Up to 961 weights, one side of 100 or more. */
linear_case_maker random_huge_dense_case;     /* Thousands of weights; mostly 16 bits and alpha. */
linear_case_maker random_whole_dense_case;    /* Sides of 4 to 100, some with a peak. */
linear_case_maker random_sparse_case;         /* Scattered or flat kernels; disks; motion. */
linear_case_maker random_largest_kernel_case; /* About as many weights as a kernel may have. */
linear_case_maker random_box_case;
linear_case_maker random_wide_gaussian_case; /* Wide on one axis or both; sharpening. */
linear_case_maker random_resize_case;
