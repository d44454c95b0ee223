/* The passes that the output keys put before and after the steps. `output` holds the values of
 * those keys. Any thread, with its own planner. Failures are the planner's. */
#pragma once

#include "codec/codec.h"
#include "filter/planner/planner.h"
#include "filter/spec/key.h"
#include "filter/spec/output_colour.h"

/* Turns the source upright, and brings it to the depth and the colours that the steps run in.
 * Fills `colour`. */
bool output_lower_opening(const struct value *output, const struct source_info *source,
                          struct colour_outcome *colour, struct planner *planner,
                          struct error *error);

/* Brings the steps' result to the colours, depth and channels that the encoder takes. Updates
 * `colour`. */
bool output_lower_closing(const struct value *output, const struct file_options *options,
                          struct colour_outcome *colour, struct planner *planner,
                          struct error *error);
