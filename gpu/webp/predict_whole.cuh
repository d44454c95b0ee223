/* Predicting a macroblock's luma whole, and its chroma, which is always predicted so. Each lane of
 * a warp tries one block in one mode. */
#pragma once

#include "gpu/webp/workspace.cuh"

/* Which neighbours lie within the picture. */
struct neighbours {
    bool above, left;
};

/* One block's view of a plane's prediction. All four modes are above + left + offset, clamped, with
 * some of those terms left out. */
struct whole_prediction {
    uint32_t above;
    int left[4];

    __device__ int operator()(int x, int y) const
    {
        return clamp_sample((int)(above >> 8 * x & 255) + left[y]);
    }
};

template <int SIDE> __device__ __forceinline__ int border_mean(canvas &plane, neighbours has)
{
    int above = 0, left = 0;
#pragma unroll
    for (int i = 0; i < SIDE; i++) {
        above += plane.at(i, -1);
        left += plane.at(-1, i);
    }
    if (!has.above && !has.left)
        return 128;
    return ((has.above ? above : left) + (has.left ? left : above) + SIDE) / (2 * SIDE);
}

/* For `rows` rows from (x, y). */
template <int SIDE>
__device__ __forceinline__ whole_prediction predict_whole(canvas &plane, neighbours has, int mode,
                                                          int x, int y, int rows)
{
    const bool both = mode == MODE_TRUE_MOTION;
    const int offset = mode == MODE_DC ? border_mean<SIDE>(plane, has)
                       : both          ? -plane.at(-1, -1)
                                       : 0;
    whole_prediction prediction = {both || mode == MODE_VERTICAL ? plane.four_at(x, -1) : 0, {}};
#pragma unroll
    for (int i = 0; i < rows; i++)
        prediction.left[i] = offset + (both || mode == MODE_HORIZONTAL ? plane.at(-1, y + i) : 0);
    return prediction;
}

/* Quantises a block in each lane. Each group of lanes has all the luma blocks, or all the chroma
 * blocks, in one mode, and gets their total. `dc` is the lane's own. */
template <block_type TYPE>
__device__ __forceinline__ choice try_whole(workspace &space, const vp8_quantiser &quantiser,
                                            neighbours has, int mode, block_levels *levels,
                                            float &dc)
{
    constexpr int GROUP = TYPE == CHROMA ? CHROMA_BLOCKS : LUMA_BLOCKS,
                  ACROSS = TYPE == CHROMA ? 2 : 4;
    constexpr int FIRST_BLOCK = TYPE == CHROMA ? LUMA_BLOCKS : 0;
    const int lane = threadIdx.x % WARP, member = lane % GROUP, block = FIRST_BLOCK + member;
    const auto blocks_where = [&](bool vote) {
        return (__ballot_sync(WHOLE_WARP, vote) >> (lane - member) & ((1U << GROUP) - 1))
               << FIRST_BLOCK;
    };
    canvas &plane = space.planes[TYPE == CHROMA ? PLANE_U + member / 4 : PLANE_Y];
    const whole_prediction predict = predict_whole<4 * ACROSS>(
        plane, has, mode, member % ACROSS * 4, member / ACROSS % ACROSS * 4, 4);
    float residue[16];
    transform_residue(residue, space.source, block, [&](int i) { return predict(i % 4, i / 4); });
    dc = residue[0] * FORWARD_SCALE;

    const nonzero_blocks likely = {blocks_where(looks_nonzero<TYPE>(residue, quantiser)),
                                   space.nonzero_above, space.nonzero_left};
    const quantised result = quantise<TYPE>(levels[member], residue, first_context(likely, block),
                                            quantiser, space.source.importance, space.costs);
    return {sum_of_lanes<GROUP>(result.score), mode, blocks_where(result.nonzero)};
}

/* One warp sets space.whole. */
__device__ __forceinline__ void choose_whole_luma(workspace &space, neighbours has)
{
    const int lane = threadIdx.x % WARP;
    choice own = {}; /* Lanes 0 and 1 of each half end up with a mode each. */
#pragma unroll 1
    for (int turn = 0; turn < 2; turn++) {
        const int mode = lane / LUMA_BLOCKS * 2 + turn;
        const choice tried = try_whole<LUMA_WITHOUT_DC>(space, space.settings.luma, has, mode,
                                                        space.whole_levels[mode],
                                                        space.dcs[mode][lane % LUMA_BLOCKS]);
        if (lane % LUMA_BLOCKS == turn)
            own = tried;
    }
    __syncwarp();
    uint32_t rank = UINT32_MAX;
    if (lane % LUMA_BLOCKS < 2) {
        float dcs[16];
#pragma unroll
        for (int i = 0; i < 16; i++)
            dcs[i] = space.dcs[own.mode][i];
        forward_transform<WALSH>(dcs);
        const int context = first_context({0, space.nonzero_above, space.nonzero_left}, DCS_BLOCK);
        const quantised result =
            quantise<LUMA_DCS>(space.dcs_levels[own.mode], dcs, context, space.settings.dcs,
                               space.source.importance, space.costs);
        own.score += result.score + MODE_COSTS.whole[own.mode];
        own.nonzero |= (uint32_t)result.nonzero << DCS_BLOCK;
        rank = ranked(own.score, own.mode);
    }
    if (least_of_lanes<1, WARP>(rank) == rank)
        space.whole = own;
}

template <int SIDE>
__device__ __forceinline__ void rebuild_row(canvas &plane, neighbours has, int mode,
                                            const coefficients &block, int x, int y)
{
    const whole_prediction predict = predict_whole<SIDE>(plane, has, mode, x, y, 1);
    uint32_t samples = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        samples |= (uint32_t)clamp_sample(predict(i, 0) + inverse_transform<DCT>(block, i, y % 4))
                   << 8 * i;
    plane.four_at(x, y) = samples;
}

/* 64 threads put space.whole on the canvas, each a row of a block. */
__device__ __forceinline__ void rebuild_whole_luma(workspace &space, neighbours has)
{
    const int block = threadIdx.x / 4, x = block % 4, y = block / 4, mode = space.whole.mode;
    coefficients residue = dequantise(space.whole_levels[mode][block], space.settings.luma);
    residue.at[0] =
        inverse_transform<WALSH>(dequantise(space.dcs_levels[mode], space.settings.dcs), x, y);
    rebuild_row<16>(space.planes[PLANE_Y], has, mode, residue, 4 * x, 4 * y + threadIdx.x % 4);
    if (threadIdx.x % 4 == 0)
        space.planes[PLANE_MODES].at(x, y) = (uint8_t)mode;
}

/* One warp sets space.chroma, and puts it on the canvas. */
__device__ __forceinline__ void encode_chroma(workspace &space, neighbours has)
{
    const int lane = threadIdx.x % WARP, tried_mode = lane / CHROMA_BLOCKS;
    float dc;
    const choice own = try_whole<CHROMA>(space, space.settings.chroma, has, tried_mode,
                                         space.chroma_levels[tried_mode], dc);
    const int mode = mode_of(least_of_lanes<CHROMA_BLOCKS, WARP>(
        ranked(own.score + MODE_COSTS.chroma[tried_mode], tried_mode)));
    if (lane == mode * CHROMA_BLOCKS)
        space.chroma = own;
    __syncwarp();
    const int block = lane / 4;
    rebuild_row<8>(space.planes[PLANE_U + block / 4], has, mode,
                   dequantise(space.chroma_levels[mode][block], space.settings.chroma),
                   block % 2 * 4, block / 2 % 2 * 4 + lane % 4);
}
