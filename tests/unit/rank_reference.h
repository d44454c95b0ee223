/* The primitives that are not weighted sums, a pixel at a time, straight from their definitions. */
#pragma once

#include "filter/plan/plan.h"

/* Computes every pass over its whole target. Free the result with image_free(). */
struct image result_by_definition(const struct plan *plan, const struct image *source);
