/* `recompress=changed`: whether a result can keep its source's blocks. */
#pragma once

#include "filter/lower/lowering.h"

/* Call after planner_add_result(). If the result is to keep its source's blocks, this adds the
 * passes that make its marks, and completes `note`. `output` holds the result's output keys. */
bool recompress_lower(struct lowering *lowering, const struct value *output,
                      struct result_note *note);
