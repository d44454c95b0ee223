/* Lowers a large kernel to PRIMITIVE_WHOLE_DENSE, by rounding its weights to multiples of a unit.
 */
#pragma once

#include "filter/planner/kernel.h"

/* The step to round the weights to, such that no image can break the accuracy of docs/filters.md
 * under the pass's levels. It is 0 if there is none, or if floats would be as quick. */
double whole_dense_weight_unit(const struct pass *pass, struct weight_grid weights);

/* Completes the pass and adds it. Fails as planner_table() does. */
bool whole_dense_lower(struct planner *planner, struct pass *pass, struct weight_grid weights,
                       double unit, struct error *error);
