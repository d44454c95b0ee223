/* The separable, dense, box and resample primitives as naive loops in double precision. */
#pragma once

#include "filter/plan/plan.h"

/* Fails the test, naming `what`, unless `target` within `window` is the pass's result on `source`,
 * up to rounding and the error of float sums. */
void assert_matches_doubles(const struct pass *pass, const struct image *source,
                            const struct image *target, struct rect window, const char *what);
