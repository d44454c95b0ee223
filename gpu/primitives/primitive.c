#include "gpu/primitives/primitive.h"

const struct gpu_primitive *gpu_primitive_of(const struct pass *pass)
{
    static const struct gpu_primitive *const primitives[PRIMITIVE_COUNT] = {
        [PRIMITIVE_SEPARABLE] = &gpu_separable,
        [PRIMITIVE_DENSE] = &gpu_dense,
        [PRIMITIVE_BOX] = &gpu_box,
        [PRIMITIVE_RESAMPLE] = &gpu_resample,
        [PRIMITIVE_BLOCK_MEAN] = &gpu_block_mean,
        [PRIMITIVE_MEDIAN] = &gpu_median,
        [PRIMITIVE_EXTREME] = &gpu_extreme,
        [PRIMITIVE_BILATERAL] = &gpu_bilateral,
        [PRIMITIVE_GRADIENT] = &gpu_gradient,
        [PRIMITIVE_MIX] = &gpu_mix,
        [PRIMITIVE_REMAP] = &gpu_remap,
        [PRIMITIVE_DEPTH] = &gpu_depth,
        [PRIMITIVE_FLATTEN] = &gpu_flatten,
    };
    return primitives[pass->primitive];
}

const void *gpu_table(const struct gpu_pass *call, const void *host_table)
{
    for (int i = 0; host_table && i < call->plan->table_count; i++)
        if (call->plan->tables[i].data == host_table)
            return call->tables + call->plan->tables[i].offset;
    return NULL;
}

struct levels gpu_levels(const struct gpu_pass *call)
{
    struct levels levels = call->pass->levels;
    levels.to_linear = gpu_table(call, levels.to_linear);
    levels.from_linear = gpu_table(call, levels.from_linear);
    return levels;
}
