/* Runs plans on the device through gpu/primitives/primitive.h, with no worker between. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/runtime/device_plan.h"
#include "tests/unit/gpu/require_gpu.h"
#include "tests/unit/plans.h"

#define assert_cuda(call) assert_string_equal(cudaGetErrorName(call), "cudaSuccess")

/* Exactly sized, so that compute-sanitizer sees an overrun; filled, so that a gap shows. */
void *poisoned_device_block(size_t bytes);

/* Poisoned buffers and the plan's tables, with no scratch memory. Destroying frees any scratch. */
struct device_plan device_plan_create(const struct plan *plan);
void device_plan_destroy(const struct device_plan *on_device);

/* Holds the device against plain C on a random image: once with whole windows, and once with them
 * cut into bands as the worker cuts them. */
void assert_gpu_matches_plain_c(const char *json, struct shape source, int orientation);
void assert_gpu_runs_as_plain_c(const struct plan *plan, const char *what);
