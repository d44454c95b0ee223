/* Keeps a result looking as its source did: by carrying the source's colour description, writing
 * an equivalent profile, or converting. Any thread, with its own planner.
 *
 * A picture that is plainly sRGB, or whose description is only carried, costs next to nothing.
 * Otherwise lcms2's memory is reserved meanwhile, so these may fail with ERROR_OVERLOADED or
 * ERROR_IMAGE_TOO_LARGE. */
#pragma once

#include "codec/codec.h"

struct planner;

/* What goes with a plan. It owns nothing. */
struct colour_outcome {
    /* Describes the planner's current picture, and in the end is what the writer takes. */
    struct colour_info written;
    /* If not empty, the input must first go through codec/colour/converter.h with this. */
    struct bytes host_profile;
    bool broken; /* A description that had to be applied could not be, and was taken as sRGB. */
};

/* Converts the current picture to sRGB, and leaves it with no description. */
bool colour_lower_to_srgb(struct colour_outcome *outcome, struct planner *planner,
                          struct error *error);

/* For a picture that a step has turned from grey to RGB: replaces a grey profile with its like. */
bool colour_follow_to_rgb(struct colour_outcome *outcome, struct planner *planner,
                          struct error *error);

/* Sets `*profile` to an RGB profile that says what `colour` says of a picture of this shape; an
 * empty one for sRGB. PQ and HLG have none, and are warned of. */
bool colour_as_rgb_profile(const struct colour_info *colour, struct shape shape,
                           struct bytes *profile, struct planner *planner, struct error *error);

/* Leaves the current picture with a description that the format holds. It `stays_grey` if it is
 * grey and no later pass makes it RGB. */
bool colour_lower_for_format(struct colour_outcome *outcome, const struct file_options *options,
                             bool stays_grey, struct planner *planner, struct error *error);
