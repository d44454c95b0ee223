/* Zoom and spin blurs of the planner's current picture. `centre` is in fractions of its sides.
 * Failures are the planner's. */
#pragma once

#include "filter/planner/planner.h"

/* `amount` is above 0 and at most 1. */
bool zoom_lower(struct planner *planner, const double centre[2], double amount,
                const struct levels *levels, struct error *error);

/* `turns` is the whole arc, likewise. */
bool spin_lower(struct planner *planner, const double centre[2], double turns, enum border border,
                const struct levels *levels, struct error *error);
