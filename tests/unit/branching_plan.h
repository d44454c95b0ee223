/* A plan with two inputs and three results, and what those should be, for both back ends' tests. */
#pragma once

#include "filter/plan/plan.h"

enum { BRANCHING_DONATED, BRANCHING_READ_ONLY, BRANCHING_INPUTS };
enum { BRANCHING_RESULTS = 3 };

struct branching_plan {
    struct plan *plan;
    struct image inputs[BRANCHING_INPUTS], expected[BRANCHING_RESULTS];
};

struct branching_plan branching_plan_create(void);
void branching_plan_destroy(struct branching_plan *branching);
