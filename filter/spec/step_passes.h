/* Lowers one step: turns it into passes of a plan. Any thread, with its own planner. */
#pragma once

#include "filter/ops/op.h"

/* Adds the step's passes, confined to its regions and its mask if it has any. */
bool step_lower(const struct step *step, struct planner *planner, struct error *error);
