/* PRIMITIVE_DEPTH: from 8 bits a sample to 16, or back. Each thread converts eight neighbouring
 * samples of a row. */
#include "filter/plan/arithmetic.h"
#include "gpu/primitives/primitive.h"
#include "gpu/runtime/launch.cuh"

namespace
{

constexpr int THREADS = 128, GROUP = 8;

/* Aligned so that it is loaded or stored in one access. A row's last group may extend into the
 * row's padding. */
template <typename Sample> struct alignas(GROUP * sizeof(Sample)) group {
    Sample samples[GROUP];
};

template <typename To, typename From>
__global__ void __launch_bounds__(THREADS)
    depth_kernel(image target, image source, int first_group, int end_group, int top)
{
    const int index = first_group + blockIdx.x * THREADS + threadIdx.x, y = top + blockIdx.y;
    if (index >= end_group)
        return;
    const group<From> in = ((const group<From> *)image_row(&source, y))[index];
    group<To> out;
    for (int i = 0; i < GROUP; i++)
        out.samples[i] = (To)depth_convert(in.samples[i], 8 * sizeof(To));
    ((group<To> *)image_row(&target, y))[index] = out;
}

cudaError_t launch_depth(const gpu_pass *call, rect window)
{
    const struct shape target = call->target.shape;
    const int first = window.x * target.channels / GROUP;
    const int end = (int)div_up((size_t)(window.x + window.width) * target.channels, GROUP);
    const launch_shape shape = {{blocks_for(end - first, THREADS), (unsigned)window.height},
                                THREADS};
    return launch(target.depth == 8 ? depth_kernel<uint8_t, uint16_t>
                                    : depth_kernel<uint16_t, uint8_t>,
                  shape, call->stream, call->target, call->source, first, end, window.y);
}

} // namespace

const gpu_primitive gpu_depth = {nullptr, launch_depth, true, nullptr};
