/* Every decision about colour. A result looks as its source did, because the source's description
 * is carried, an equivalent profile is written, or the pixels are converted. The pixel density goes
 * along with the description.
 *
 * A picture that is plainly sRGB, or whose description is only carried, costs next to nothing.
 * Otherwise lcms2's memory is charged meanwhile, so these may fail as account_charge() does. */
#pragma once

#include "filter/lower/lowering.h"

/* Of one picture on its way to a result. It owns nothing. */
struct colour_state {
    struct colour_info written; /* Describes that picture, and in the end goes to the writer. */
    struct bytes host_profile;  /* If not empty, the host must first convert the image from this. */
    bool broken; /* A description that had to be applied could not be, and was taken as sRGB. */
};

/* Only the host can apply a profile made of tables, and it does so to the decoded image, for all
 * results at once. So if one result needs that, the finished plan has to be made `again`. */
void colour_start_plan(struct lowering *lowering, bool again);
bool colour_needs_new_plan(const struct lowering *lowering);

/* Brings the request's picture `index`, which is the current one, to the image's colour space. */
bool colour_match_overlay(struct lowering *lowering, int index);

/* Before the first step, with the upright image as the current picture. */
bool colour_begin(struct lowering *lowering, struct colour_state *colour);

/* After a step that took a picture of the shape `before`, and added passes from `first_pass` on. */
bool colour_follow_step(struct lowering *lowering, struct colour_state *colour, struct shape before,
                        int first_pass);

/* The networks know only sRGB. This converts the current picture if its curve is far from that, as
 * HDR's and linear light's are. */
bool colour_for_networks(struct lowering *lowering, const struct colour_state *colour);

/* After the last step. Brings the picture to the colours, depth and channels that note->options can
 * hold, and sets note->colour. `output` holds the result's output keys. */
bool colour_end(struct lowering *lowering, struct colour_state *colour, const struct value *output,
                struct result_note *note);
