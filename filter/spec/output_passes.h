/* The passes that the output keys put before and after the steps. `output` holds the values of
 * those keys. Any thread, with its own planner. Failures are the planner's. */
#pragma once

#include "codec/codec.h"
#include "filter/planner/planner.h"
#include "filter/spec/key.h"

/* Turns the source upright, and brings it to the depth that the steps run at. */
bool output_lower_opening(const struct value *output, int orientation, struct planner *planner,
                          struct error *error);

/* Brings the steps' result to the depth and channels that the encoder takes. */
bool output_lower_closing(const struct value *output, const struct codec *codec,
                          struct planner *planner, struct error *error);
