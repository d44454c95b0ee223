/* The Lanczos-3 matrix of a resize. */
#pragma once

#include "filter/planner/matrix.h"

/* An axis of a picture that may have been shrunk already, so that each of its pixels stands for
 * `factor` of the original's. The pixel at either end may stand for fewer. */
struct extent {
    int size;    /* The original's. */
    int factor;  /* 1 if the picture is the original. */
    int missing; /* How many fewer the first pixel stands for. */
};

/* An axis of `in_size` is scaled to `scaled_size`; `out_size` are kept, from `offset` on. */
struct scaling {
    enum axis axis;
    int in_size;
    struct extent extent;
    int64_t scaled_size, offset;
    int out_size;
};

/* The plan owns the matrix's tables. Fails as planner_table() does. */
bool lanczos_matrix(struct planner *planner, const struct scaling *scaling,
                    struct resample_matrix *matrix, struct error *error);
