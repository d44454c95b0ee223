/* A Gaussian whose sigma follows planner->strength. Failures are the planner's. */
#pragma once

#include "filter/planner/planner.h"

/* A Gaussian of this sigma or less changes no pixel, even at 16 bits. */
#define GAUSSIAN_LEAST_SIGMA 0.19

/* `sigma` is for each axis, at full strength. */
bool varying_gaussian_lower(struct planner *planner, const double sigma[2], enum border border,
                            const struct levels *levels, struct error *error);
