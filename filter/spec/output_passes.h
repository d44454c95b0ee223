/* The passes that the output keys put before and after the steps. `output` holds the values of
 * those keys. Any thread, with its own planner. Failures are the planner's. */
#pragma once

#include "codec/codec.h"
#include "filter/planner/planner.h"
#include "filter/spec/key.h"
#include "filter/spec/output_colour.h"

/* The EXIF orientation to apply to this source: 1 if the keys say not to turn it. */
int output_orientation(const struct value *output, const struct source_info *source);

/* Turns the current picture, which is this source as stored, upright unless the keys say not to. */
bool output_lower_upright(const struct value *output, const struct source_info *source,
                          struct planner *planner, struct error *error);

/* What describes that source once it is upright. */
struct colour_info output_upright_colour(const struct value *output,
                                         const struct source_info *source);

/* Brings the steps' result to the size, colours, depth and channels that the encoder takes. Updates
 * `colour`. */
bool output_lower_closing(const struct value *output, const struct file_options *options,
                          struct colour_outcome *colour, struct planner *planner,
                          struct error *error);
