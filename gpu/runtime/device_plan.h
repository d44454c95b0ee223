/* A plan whose data is on the device, and the launching of its passes. */
#pragma once

#include <cuda_runtime_api.h>

#include "filter/plan/plan.h"

#define LAUNCH_SECONDS 5e-6 /* The fixed cost of a kernel launch. */

struct device_plan {
    const struct plan *plan;
    uint8_t *buffers[PLAN_MAX_BUFFERS];
    uint8_t *tables;
    uint8_t *scratch; /* device_plan_scratch_bytes() */
};

size_t device_plan_scratch_bytes(const struct plan *plan);

/* Whether only the worker may launch it. */
bool device_plan_claims_slots(const struct plan *plan);

/* Enqueues one rectangle of a pass's target. `may_claim_slots` is for the worker's stream alone. */
cudaError_t device_plan_launch(const struct device_plan *on_device, const struct pass *pass,
                               struct rect part, cudaStream_t stream, bool may_claim_slots);
