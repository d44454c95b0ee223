/* A prefix sum over an array of any length, by one thread block. */
#pragma once

#include "gpu/runtime/warp.cuh"

/* Replaces each value with `start` plus the sum of those before it, and returns `start` plus them
 * all. Only that result is wider than 32 bits. Any 32 * ITEMS values must add up within 32. */
template <int THREADS>
__device__ uint64_t scan_in_place(uint32_t *values, int count, uint64_t start)
{
    constexpr int ITEMS = 4;
    __shared__ uint32_t warp_totals[THREADS / WARP];
    const int warp = threadIdx.x / WARP;
    for (int done = 0; done < count; done += THREADS * ITEMS) {
        const int first = done + (int)threadIdx.x * ITEMS;
        uint32_t own[ITEMS], sum = 0;
        for (int i = 0; i < ITEMS; i++)
            sum += own[i] = first + i < count ? values[first + i] : 0;
        const uint32_t within_warp = warp_running_sum(sum);
        if (threadIdx.x % WARP == WARP - 1)
            warp_totals[warp] = within_warp;
        __syncthreads();
        uint32_t before = (uint32_t)start + within_warp - sum;
        for (int other = 0; other < THREADS / WARP; other++) {
            before += other < warp ? warp_totals[other] : 0;
            start += warp_totals[other];
        }
        for (int i = 0; i < ITEMS && first + i < count; before += own[i++])
            values[first + i] = before;
        __syncthreads();
    }
    return start;
}
