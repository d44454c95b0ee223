#include "gpu/runtime/device_plan.h"

#include "gpu/primitives/primitive.h"

size_t device_plan_scratch_bytes(const struct plan *plan)
{
    size_t most = 0;
    for (int i = 0; i < plan->pass_count; i++) {
        const struct gpu_primitive *primitive = gpu_primitive_of(&plan->passes[i]);
        const size_t bytes =
            primitive->scratch_bytes ? primitive->scratch_bytes(&plan->passes[i]) : 0;
        most = MAX(most, bytes);
    }
    return most;
}

bool device_plan_claims_slots(const struct plan *plan)
{
    for (int i = 0; i < plan->pass_count; i++) {
        const struct gpu_primitive *primitive = gpu_primitive_of(&plan->passes[i]);
        if (primitive->claims_slots && primitive->claims_slots(&plan->passes[i]))
            return true;
    }
    return false;
}

cudaError_t device_plan_launch(const struct device_plan *on_device, const struct pass *pass,
                               struct rect part, cudaStream_t stream, bool may_claim_slots)
{
    const struct gpu_pass call = {
        .plan = on_device->plan,
        .pass = pass,
        .source = image_at(on_device->buffers[pass->from], pass->source),
        .second = image_at(pass->second == NO_BUFFER ? NULL : on_device->buffers[pass->second],
                           pass->second_source),
        .mask = image_at(pass->mask == NO_BUFFER ? NULL : on_device->buffers[pass->mask],
                         pass->mask_shape),
        .target = image_at(on_device->buffers[pass->to], pass->target),
        .tables = on_device->tables,
        .scratch = on_device->scratch,
        .stream = stream,
        .may_claim_slots = may_claim_slots,
    };
    return gpu_primitive_of(pass)->launch(&call, part);
}
