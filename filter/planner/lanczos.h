/* The Lanczos-3 matrix of a resize. */
#pragma once

#include "filter/planner/matrix.h"

/* An axis of `in_size` is scaled to `scaled_size`; `out_size` are kept, from `offset` on. */
struct scaling {
    enum axis axis;
    int in_size;
    int64_t scaled_size, offset;
    int out_size;
};

/* The plan owns the matrix's tables. Fails as planner_table() does. */
bool lanczos_matrix(struct planner *planner, const struct scaling *scaling,
                    struct resample_matrix *matrix, struct error *error);
