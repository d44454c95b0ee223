/* A bank of mask slots. A __constant__ symbol belongs to one CUDA file, so each file that includes
 * this has a bank of its own. */
#pragma once

#include "gpu/primitives/pixels.cuh"
#include "gpu/primitives/primitive.h"
#include "gpu/runtime/mask_slots.h"

static __constant__ float mask_memory[MASK_BANK_WEIGHTS];

namespace
{

/* Stands in for a pointer to weights. Quick when a whole warp reads the same one. */
struct slot_weights {
    int offset;

    DEVICE_INLINE float operator[](int i) const
    {
        return mask_memory[offset + i];
    }

    DEVICE_INLINE slot_weights operator+(int i) const
    {
        return {offset + i};
    }
};

/* Puts one of the plan's tables in a slot, for the next kernel on the call's stream. An upload goes
 * on that stream too, so it runs after every kernel that reads the slot's old weights. */
cudaError_t claim_slot(slot_weights *slot, const struct gpu_pass *call, const float *weights,
                       int count)
{
    static struct mask_bank bank;
    if (!call->may_claim_slots)
        return cudaErrorNotPermitted;
    if (mask_bank_find(&bank, weights, count, &slot->offset))
        return cudaSuccess;
    const cudaError_t status = cudaMemcpyToSymbolAsync(
        mask_memory, gpu_table(call, weights), count * sizeof(float), slot->offset * sizeof(float),
        cudaMemcpyDeviceToDevice, call->stream);
    if (status != cudaSuccess)
        mask_bank_clear(&bank);
    return status;
}

} // namespace
