/* The passes that enlarge a small matte along a picture's edges: see filter/plan/matte.h. Failures
 * are the planner's. */
#pragma once

#include "filter/planner/planner.h"

/* Makes an 8-bit mask for the current picture. `guide` is a small copy of that picture, and `matte`
 * is 8-bit grey of the guide's size. It is copied; one with no pixels counts as black. */
bool matte_lower(struct planner *planner, struct picture guide, const struct image *matte,
                 struct error *error);
