/* The promises of filter/plan/plan.h, checked. The fuzz targets use this too, so it needs no
 * cmocka. */
#pragma once

#include "filter/plan/plan.h"

/* The first rule that `plan` breaks, or NULL. */
const char *plan_broken_rule(const struct plan *plan);
