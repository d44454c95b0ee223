/* Runs plans on the device through gpu/primitive.h, with no worker between. */
#pragma once

#include "tests/unit/plans.h"

/* Skips the calling test, and says so, if there is no GPU. With TEST_BACKEND=gpu it fails instead.
 */
void require_gpu(void);

/* Holds the device against plain C on a random image: once with whole windows, and once with them
 * cut into bands as the worker cuts them. `tolerance` is 0 but for the largest dense kernels. */
void assert_gpu_matches_plain_c(const char *json, struct shape source, int orientation,
                                int tolerance);
