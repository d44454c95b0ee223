/* Lowers one step. */
#pragma once

#include "filter/lower/lowering.h"

/* Adds the step's passes, confined to its regions and its mask if it has any. */
bool lower_step(struct lowering *lowering, const struct step *step);
