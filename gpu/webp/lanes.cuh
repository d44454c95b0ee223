/* Reductions within groups of a warp's lanes. All its lanes must call, and each gets its group's.
 */
#pragma once

#include "gpu/runtime/launch.cuh"

/* A group is the lanes whose numbers differ only in the bits from the value LOW up to HIGH. */
template <int LOW, int HIGH, typename Value, typename Combine>
__device__ __forceinline__ Value across_lanes(Value value, Combine combine)
{
#pragma unroll
    for (int bit = LOW; bit < HIGH; bit *= 2)
        value = combine(value, __shfl_xor_sync(WHOLE_WARP, value, bit));
    return value;
}

template <int LANES, typename Value> __device__ __forceinline__ Value sum_of_lanes(Value value)
{
    return across_lanes<1, LANES>(value, [](Value a, Value b) { return a + b; });
}

template <int LOW, int HIGH, typename Value>
__device__ __forceinline__ Value least_of_lanes(Value value)
{
    return across_lanes<LOW, HIGH>(value, [](Value a, Value b) { return min(a, b); });
}
