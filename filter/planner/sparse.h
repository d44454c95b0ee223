/* Lowers a kernel to PRIMITIVE_SPARSE: a streak to its non-zero weights, and a disk or another flat
 * shape to the ends of its rows. */
#pragma once

#include "filter/planner/kernel.h"

struct sparse_form {
    bool flat;
    float flat_weight;
    int stack_count, tap_count;
};

/* Of a flat and a weighted list of taps, the quicker for this kernel. The pass must have its
 * footprint and levels. */
struct sparse_form sparse_form_of(const struct pass *pass, struct weight_grid weights);

/* Whether that beats summing every weight, on both back ends. `against_tensor_cores` if the other
 * choice is PRIMITIVE_WHOLE_DENSE. */
bool sparse_pays(const struct pass *pass, const struct sparse_form *form,
                 bool against_tensor_cores);

/* Completes the pass and adds it. Fails as planner_table() does. */
bool sparse_lower(struct planner *planner, struct pass *pass, struct weight_grid weights,
                  const struct sparse_form *form, struct error *error);
