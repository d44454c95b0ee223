/* Gives each picture of a plan a buffer, and reuses a buffer once nothing will read its picture. */
#pragma once

#include "filter/plan/plan.h"

/* While a plan is being built, `from`, `second`, `mask` and each result's `buffer` name pictures:
 * an input by its index, and the target of a pass by this number. */
static inline int picture_of_pass(int index)
{
    return PLAN_MAX_INPUTS + index;
}

/* Replaces those numbers with buffers, and sets each pass's `to` and the buffers' sizes. `passes`
 * is the writable side of plan->passes. Fails if too many pictures are needed at once. */
bool buffers_assign(struct plan *plan, struct pass *passes, struct error *error);
