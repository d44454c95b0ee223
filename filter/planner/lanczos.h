/* The Lanczos-3 stage of a resize. */
#pragma once

#include "filter/planner/matrix.h"

/* An axis of `in_size` is scaled to `scaled_size`; `out_size` are kept, from `offset` on. */
struct scaling {
    enum axis axis;
    int in_size;
    int64_t scaled_size, offset;
    int out_size;
};

bool lanczos_stage(struct planner *planner, const struct scaling *scaling,
                   struct resample_stage *stage, struct error *error);
