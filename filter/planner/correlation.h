/* Lowers a kernel to the cheapest pass that correlates an image with it. */
#pragma once

#include "filter/planner/kernel.h"

/* The caller sets the pass's target, its levels and the footprint of the whole kernel, and has
 * already applied the divisor to the weights. Nothing is added if the pass would change nothing.
 * Fails as planner_table() does. */
bool correlation_lower(struct planner *planner, struct pass *pass, const struct kernel *kernel,
                       struct error *error);

struct kernel_use {
    const struct kernel *kernel; /* Its weights are only read, and must outlast the planner. */
    bool flip;
    double divisor;
};

/* The same for a kernel that several steps may use. Those that use it alike share their tables. */
bool correlation_lower_shared(struct planner *planner, struct pass *pass, struct kernel_use use,
                              struct error *error);

/* Removes outer rows and columns whose weights are all zero, but never the anchor's. Returns what
 * is left, in the coordinates of `weights`. */
struct rect footprint_trim(struct footprint *footprint, const double *weights);

/* Turns it by 180 degrees. */
void kernel_flip(struct kernel *kernel);
