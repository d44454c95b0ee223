/* Lowers a kernel to the cheapest pass that correlates an image with it. */
#pragma once

#include "filter/planner/planner.h"
#include "filter/spec/kernel.h"

/* `pass` brings its target, its levels and the footprint of the whole kernel, whose weights are
 * already divided. Nothing is added if the pass would change nothing. */
bool correlation_lower(struct planner *planner, struct pass *pass, const struct kernel *kernel,
                       struct error *error);

/* Cuts off the rims where `weights` has only zeros, short of the anchor. Returns what is left, in
 * the coordinates of `weights`. */
struct rect footprint_trim(struct footprint *footprint, const double *weights);
