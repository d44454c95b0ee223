/* The passes that replace each region with the means of its cells: see filter/plan/mosaic.h. */
#pragma once

#include "filter/planner/coverage.h"

/* Whether a box has enough pixels for a mean to hide any of them. */
bool mosaic_can_hide(struct rect box);

/* The coverage has one or more regions, all of which mosaic_can_hide(), and no mask or inversion.
 * Fails as the planner does. */
bool mosaic_lower(struct planner *planner, const struct coverage_draft *coverage, bool smooth,
                  struct error *error);
