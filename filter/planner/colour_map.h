/* The pass that converts a picture from its colour space. Failures are the planner's. */
#pragma once

#include "codec/colour/space.h"
#include "filter/planner/planner.h"

/* Brings the current picture from a SPACE_MATRIX to sRGB's curve and, unless it `keeps_primaries`,
 * to sRGB's primaries. Colours outside those are clipped. */
bool colour_map_lower(struct planner *planner, const struct space *space, bool keeps_primaries,
                      struct error *error);
