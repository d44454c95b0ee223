/* Sums across a warp. All its lanes must call, in a block whose width is a multiple of WARP. */
#pragma once

#include "gpu/runtime/launch.cuh"

/* An inclusive prefix sum: the sum over this lane and those before it. */
template <typename Sum> __device__ __forceinline__ Sum warp_running_sum(Sum value)
{
#pragma unroll
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        const Sum earlier = __shfl_up_sync(WHOLE_WARP, value, distance);
        if (threadIdx.x % WARP >= distance)
            value += earlier;
    }
    return value;
}

template <typename Sum> __device__ __forceinline__ Sum warp_sum(Sum value)
{
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(Sum) == 4)
        return __reduce_add_sync(WHOLE_WARP, value);
    else
#endif
        return __shfl_sync(WHOLE_WARP, warp_running_sum(value), WARP - 1);
}
