/* Which pixels a result's steps may have changed, for an encoder that keeps the others as they
 * were.
 *
 * That is worked out from what the steps cover, never by comparing pixels. A white fill on white
 * paper changes no pixel, but the JPEG block under it may hold detail that was clipped to white.
 * And what an encoder keeps must not depend on what was hidden. */
#pragma once

#include "filter/lower/lowering.h"

/* What a pass does to the picture that it is given. */
enum effect { CHANGES_NOTHING, CHANGES_COVERED, CHANGES_ALL, MOVES };

/* Of the passes from the upright image to the current picture. */
enum effect marks_greatest_effect(const struct lowering *lowering);

/* Call after planner_add_result(). Gives that result marks on every pixel, or on those that steps
 * have covered since its pixels last moved. */
bool marks_lower(struct lowering *lowering, bool everywhere);

/* The latter, but no marks at all if no step has covered any. */
bool marks_lower_if_covered(struct lowering *lowering);
