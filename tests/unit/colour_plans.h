/* Seeded random plans with a colour map, for either back end. */
#pragma once

#include "tests/unit/plans.h"

/* Converts a source of this shape to sRGB from a random space: HDR, a gamma, or a profile with a
 * different curve for each channel. */
struct plan *random_colour_plan(struct shape source);
