/* The shared memory in which a thread block works on one macroblock. */
#pragma once

#include "gpu/webp/lanes.cuh"
#include "gpu/webp/quantise.cuh"

/* The luma blocks' modes count as a fourth plane, since they too depend on their neighbours. */
enum { PLANE_Y, PLANE_U, PLANE_V, PLANE_MODES, PLANES };

__device__ constexpr int plane_side(int plane)
{
    return plane == PLANE_Y ? 16 : plane == PLANE_MODES ? 4 : 8;
}

/* A plane as the decoder will have it before deblocking. Row and column -1 are the neighbours', and
 * luma's row -1 goes on for four samples. */
struct alignas(4) canvas {
    uint8_t bytes[17][28];

    __device__ uint8_t &at(int x, int y)
    {
        return bytes[y + 1][x + 4];
    }

    /* `x` is a multiple of 4. */
    __device__ uint32_t &four_at(int x, int y)
    {
        return reinterpret_cast<uint32_t &>(at(x, y));
    }
};

/* The best of the modes that were tried. */
struct choice {
    float score;
    int mode;
    uint32_t nonzero;
};

struct workspace {
    level_costs costs;
    vp8_settings settings;
    source_macroblock source;
    canvas planes[PLANES];
    uint32_t nonzero_above, nonzero_left;
    int row;

    choice whole, chroma;
    block_levels whole_levels[WHOLE_MODES][LUMA_BLOCKS], dcs_levels[WHOLE_MODES];
    block_levels chroma_levels[WHOLE_MODES][CHROMA_BLOCKS];
    float dcs[WHOLE_MODES][LUMA_BLOCKS];

    choice by_blocks;
    block_levels block_trials[2][BLOCK_MODES], chosen_levels[LUMA_BLOCKS];
    uint8_t predictions[2][64];
};

__device__ inline int clamp_sample(int value)
{
    return min(max(value, 0), 255);
}

/* The DCT of what a prediction misses. `predict` takes a sample's index in the block. */
template <typename Predict>
__device__ __forceinline__ void transform_residue(float (&out)[16], const source_macroblock &source,
                                                  int block, Predict predict)
{
    const uint4 rows = *reinterpret_cast<const uint4 *>(source.samples[block]);
    const uint32_t words[4] = {rows.x, rows.y, rows.z, rows.w};
    const float shown = source.hidden[block] ? 0 : 1;
#pragma unroll
    for (int i = 0; i < 16; i++)
        out[i] = shown * (float)((int)(words[i / 4] >> i % 4 * 8 & 255) - predict(i));
    forward_transform<DCT>(out);
}
