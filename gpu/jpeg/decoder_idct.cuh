/* From an 8x8 block's coefficients to its samples, in the integer arithmetic of libjpeg's accurate
 * inverse DCT. One thread has each block, and gathers its coefficients in shared memory. */
#pragma once

#include "gpu/jpeg/decoder_planes.cuh"

constexpr int BLOCK_THREADS = 128;

/* Limits on a dequantised coefficient, and on a value between the column and row transforms. Real
 * pictures stay far below them. Beyond them libjpeg's C and SIMD code overflow in different ways,
 * so such a file is left to the host. */
constexpr int MAX_COEFFICIENT = 4095, MAX_HALFWAY = 8191;

/* Each thread's coefficients, in zigzag order. Each thread keeps to its own bank. */
struct coefficient_store {
    union {
        int16_t halves[2];
        uint32_t both;
    } pairs[32][BLOCK_THREADS];

    __device__ int16_t &operator[](uint32_t k)
    {
        return pairs[k / 2][threadIdx.x].halves[k % 2];
    }
    __device__ void clear()
    {
#pragma unroll
        for (int i = 0; i < 32; i++)
            pairs[i][threadIdx.x].both = 0;
    }
    /* As gpu_jpeg's `kept` has them. */
    __device__ void keep(uint8_t *kept, uint32_t block_number) const
    {
        uint4 *out = reinterpret_cast<uint4 *>(kept) + (size_t)block_number * 8;
        const auto pair = [&](int i) { return pairs[i][threadIdx.x].both; };
#pragma unroll
        for (int i = 0; i < 32; i += 4)
            out[i / 4] = make_uint4(pair(i), pair(i + 1), pair(i + 2), pair(i + 3));
    }
};

/* The 8x8 block of this thread. Each component has a range of thread blocks, and the last of a
 * range may have idle threads. */
struct block_task {
    uint32_t component, x, y;
    plane target;
    bool exists;
};

inline unsigned thread_blocks_for(const planes &all)
{
    return blocks_for(all.luma.blocks(), BLOCK_THREADS) +
           2 * blocks_for(all.blue.blocks(), BLOCK_THREADS);
}

__device__ inline block_task find_block_task(const planes &all)
{
    const uint32_t blue = (all.luma.blocks() + BLOCK_THREADS - 1) / BLOCK_THREADS;
    const uint32_t red = blue + (all.blue.blocks() + BLOCK_THREADS - 1) / BLOCK_THREADS;
    const uint32_t component = (blockIdx.x >= blue) + (blockIdx.x >= red);
    const plane target = component == 0 ? all.luma : component == 1 ? all.blue : all.red;
    const uint32_t first = component == 0 ? 0 : component == 1 ? blue : red;
    const uint32_t index = (blockIdx.x - first) * BLOCK_THREADS + threadIdx.x;
    return {component, index % target.block_columns, index / target.block_columns, target,
            index < target.blocks()};
}

/* The Loeffler-Ligtenberg-Moschytz inverse DCT of v[0], v[STEP]... v[7 * STEP], with constants of
 * 13 fractional bits, then rounded at bit SHIFT and shifted down until KEPT bits are below that. */
template <int STEP, int SHIFT, int KEPT> __device__ __forceinline__ void inverse_dct(int *v)
{
    const int a = v[0], b = v[STEP], c = v[2 * STEP], d = v[3 * STEP];
    const int e = v[4 * STEP], f = v[5 * STEP], g = v[6 * STEP], h = v[7 * STEP];

    const int rotated = (c + g) * fixed(0.541196100, 13);
    const int inner = rotated - g * fixed(1.847759065, 13);
    const int outer = rotated + c * fixed(0.765366865, 13);
    const int sum = (a + e) * 8192 + (1 << (SHIFT - 1));
    const int difference = (a - e) * 8192 + (1 << (SHIFT - 1));
    const int even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};

    const int shared = (b + d + f + h) * fixed(1.175875602, 13);
    const int bh = (b + h) * -fixed(0.899976223, 13), df = (d + f) * -fixed(2.562915447, 13);
    const int dh = shared - (d + h) * fixed(1.961570560, 13);
    const int bf = shared - (b + f) * fixed(0.390180644, 13);
    const int odd[4] = {b * fixed(1.501321110, 13) + bh + bf, d * fixed(3.072711026, 13) + df + dh,
                        f * fixed(2.053119869, 13) + df + bf, h * fixed(0.298631336, 13) + bh + dh};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        v[i * STEP] = (even[i] + odd[i]) >> (SHIFT - KEPT);
        v[(7 - i) * STEP] = (even[i] - odd[i]) >> (SHIFT - KEPT);
    }
}

/* The coefficients are dequantised, and within MAX_COEFFICIENT. False if the samples may not be
 * libjpeg's. */
__device__ __forceinline__ bool transform_block(const block_task &task, coefficient_store &store)
{
    int v[64];
#pragma unroll
    for (int i = 0; i < 64; i++)
        v[i] = store[zigzag_index(i / 8, i % 8)];
#pragma unroll
    for (int column = 0; column < 8; column++)
        inverse_dct<8, 11, 0>(v + column);
    uint32_t highest = 0; /* Biased and unsigned, so that one comparison checks both limits. */
#pragma unroll
    for (int i = 0; i < 64; i++)
        highest = max(highest, (uint32_t)(v[i] + MAX_HALFWAY));
    if (highest > 2 * MAX_HALFWAY)
        return false;
#pragma unroll
    for (int row = 0; row < 8; row++) {
        int *r = v + row * 8;
        r[0] += 128 << 5; /* Centres the levels on 128. */
        inverse_dct<1, 18, 16>(r);
        const uint32_t y = task.y * 8 + row;
        if (y < task.target.height)
            reinterpret_cast<uint2 *>(task.target.row(y))[task.x] = pack_levels(r);
    }
    return true;
}
