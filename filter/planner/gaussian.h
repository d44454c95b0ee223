/* Lowers a Gaussian blur: a separable pass while it is narrow, and beyond that a resample pass
 * whose cost is flat in sigma. */
#pragma once

#include "filter/planner/planner.h"

/* `sigma` is indexed by axis. Nothing is added if the blur would change nothing. */
bool gaussian_lower(struct planner *planner, const double sigma[2], enum border border,
                    const struct levels *levels, struct error *error);
