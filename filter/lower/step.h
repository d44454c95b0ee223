/* Lowers one step. */
#pragma once

#include "filter/lower/record.h"

/* Adds the step's passes, confined to its regions and its mask if it has any, and adds those
 * to the history. */
bool lower_step(struct lowering *lowering, const struct step *step, struct step_history *history);
