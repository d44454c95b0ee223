#include "gpu/primitives/primitive.h"

const struct gpu_primitive *gpu_primitive_of(const struct pass *pass)
{
    static const struct gpu_primitive *const primitives[PRIMITIVE_COUNT] = {
        [PRIMITIVE_SEPARABLE] = &gpu_separable,
        [PRIMITIVE_DENSE] = &gpu_dense,
        [PRIMITIVE_WHOLE_DENSE] = &gpu_whole_dense,
        [PRIMITIVE_SPARSE] = &gpu_sparse,
        [PRIMITIVE_BOX] = &gpu_box,
        [PRIMITIVE_RESAMPLE] = &gpu_resample,
        [PRIMITIVE_VARYING_GAUSSIAN] = &gpu_varying_gaussian,
        [PRIMITIVE_VARYING_DISK] = &gpu_varying_disk,
        [PRIMITIVE_BLOCK_MEAN] = &gpu_block_mean,
        [PRIMITIVE_CELL_MEANS] = &gpu_cell_means,
        [PRIMITIVE_MEDIAN] = &gpu_median,
        [PRIMITIVE_EXTREME] = &gpu_extreme,
        [PRIMITIVE_BILATERAL] = &gpu_bilateral,
        [PRIMITIVE_GRADIENT] = &gpu_gradient,
        [PRIMITIVE_MIX] = &gpu_mix,
        [PRIMITIVE_REMAP] = &gpu_remap,
        [PRIMITIVE_ROTATE] = &gpu_rotate,
        [PRIMITIVE_SWEEP] = &gpu_sweep,
        [PRIMITIVE_DEPTH] = &gpu_depth,
        [PRIMITIVE_FLATTEN] = &gpu_flatten,
        [PRIMITIVE_COLOUR_MAP] = &gpu_colour_map,
        [PRIMITIVE_MATTE_FIT] = &gpu_matte_fit,
        [PRIMITIVE_MATTE] = &gpu_matte,
    };
    return primitives[pass->primitive];
}
