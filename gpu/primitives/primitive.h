/* What each primitive of filter/plan/plan.h provides on the device. Any thread may launch a pass,
 * unless it claims mask slots: then only the worker may. */
#pragma once

#include <cuda_runtime_api.h>

#include "filter/plan/plan.h"

C_API_BEGIN

struct gpu_pass {
    const struct plan *plan; /* Host memory, as is `pass`. */
    const struct pass *pass;
    /* Device memory, 256-byte aligned, as are `tables` and `scratch`. `second` and `mask` have no
     * pixels if the pass does not use them. */
    struct image source, second, mask, target;
    const uint8_t *tables; /* The plan's tables, each at its offset. */
    void *scratch;         /* scratch_bytes(), not cleared. */
    cudaStream_t stream;
    /* All passes that claim mask slots run in the worker's one stream. That is what keeps a slot
     * from being rewritten under a running kernel. */
    bool may_claim_slots;
};

struct gpu_primitive {
    /* Enough for any part of any of the pass's windows. May be NULL for none. */
    size_t (*scratch_bytes)(const struct pass *pass);
    /* Enqueues the kernels for one rectangle of the target, and neither waits nor allocates.
     * Returns launch errors only; a fault shows at the next wait. */
    cudaError_t (*launch)(const struct gpu_pass *call, struct rect window);
    /* The worker must not cut its windows into bands: it is cheap, or bands would repeat work. */
    bool whole_windows;
    /* Whether launch() will claim mask slots for this pass. May be NULL for never. */
    bool (*claims_slots)(const struct pass *pass);
};

extern const struct gpu_primitive gpu_separable, gpu_dense, gpu_whole_dense, gpu_sparse, gpu_box,
    gpu_resample, gpu_varying_gaussian, gpu_varying_disk, gpu_block_mean, gpu_cell_means,
    gpu_median, gpu_extreme, gpu_bilateral, gpu_gradient, gpu_mix, gpu_remap, gpu_rotate, gpu_sweep,
    gpu_depth, gpu_flatten, gpu_colour_map, gpu_matte_fit, gpu_matte;

const struct gpu_primitive *gpu_primitive_of(const struct pass *pass);

/* The device's copy of an array that the pass points to; NULL for NULL. */
const void *gpu_table(const struct gpu_pass *call, const void *host_table);

/* The pass's levels, pointing to the device's tables. */
struct levels gpu_levels(const struct gpu_pass *call);

C_API_END
