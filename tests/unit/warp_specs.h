/* Random plans that rotate, zoom or spin, for the back ends' tests. */
#pragma once

#include "tests/unit/plans.h"

/* Each picture's sides are up to `max_side`. */
void for_each_warp_plan(int count, int max_side,
                        void (*check)(const struct plan *plan, const char *json));
