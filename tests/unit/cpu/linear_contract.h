/* The separable, dense, box and resample primitives in the very order and rounding that
 * filter/plan/plan.h gives, a pixel at a time. */
#pragma once

#include "filter/plan/plan.h"

/* Computes `window` of `target`. */
void run_by_contract(const struct pass *pass, const struct image *source,
                     const struct image *target, struct rect window);
