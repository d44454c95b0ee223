/* `recompress=changed`: which pixels a result's steps may have changed.
 *
 * That is worked out from what the steps cover, never by comparing pixels. A white fill on white
 * paper changes no pixel, but the block under it may hold detail that was clipped to white. And
 * which blocks are kept must not depend on what was hidden. */
#pragma once

#include "filter/lower/lowering.h"

/* Call after planner_add_result(). If the result is to keep its source's blocks, this adds the
 * passes that make its marks, and completes `note`. `output` holds the result's output keys. */
bool recompress_lower(struct lowering *lowering, const struct value *output,
                      struct result_note *note);
