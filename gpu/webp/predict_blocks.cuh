/* Predicting a macroblock's luma block by block, in one warp.
 *
 * A block needs those to its left, above and above right. So block (x, y) can go in turn x + 2y,
 * and a turn has two blocks at most. Each has half the warp, in which a lane stands first for a
 * place on the block's border, then for a mode, and then for a sample. */
#pragma once

#include "gpu/webp/workspace.cuh"

constexpr int BLOCK_TURNS = 10;

/* The border has 13 places: up the left side (0 to 3), the corner (4), and along the top and on
 * past it (5 to 12). Every mode picks its samples from one short list:
 *
 *    0 + i   place i, smoothed with both its neighbours
 *   16 + i   the mean of places i - 1 and i
 *   32 + i   sample i by true motion
 *   48       the mean of the left side and the top */
alignas(16) static __device__ constexpr uint8_t MODE_PICKS[BLOCK_MODES][16] = {
    {48, 48, 48, 48, 48, 48, 48, 48, 48, 48, 48, 48, 48, 48, 48, 48},
    {32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47},
    {5, 6, 7, 8, 5, 6, 7, 8, 5, 6, 7, 8, 5, 6, 7, 8},
    {3, 3, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1, 0, 0, 0, 0},
    {4, 5, 6, 7, 3, 4, 5, 6, 2, 3, 4, 5, 1, 2, 3, 4},
    {21, 22, 23, 24, 4, 5, 6, 7, 3, 21, 22, 23, 2, 4, 5, 6},
    {6, 7, 8, 9, 7, 8, 9, 10, 8, 9, 10, 11, 9, 10, 11, 12},
    {22, 23, 24, 25, 6, 7, 8, 9, 23, 24, 25, 10, 7, 8, 9, 11},
    {20, 4, 5, 6, 19, 3, 20, 4, 18, 2, 19, 3, 17, 1, 18, 2},
    {19, 2, 18, 1, 18, 1, 17, 0, 17, 0, 16, 16, 16, 16, 16, 16},
};

/* Lane i's four entries of that list, for the block at (left, top). */
__device__ __forceinline__ void list_predictions(uint8_t *list, canvas &luma, int left, int top,
                                                 int i)
{
    const auto border = [&](int place) -> int {
        place = min(max(place, 0), 12);
        const int x = left + max(place - 5, -1);
        /* Past the macroblock's right side, every block uses the row above the macroblock. */
        return luma.at(x, x >= MACROBLOCK_SIDE ? -1 : top + max(3 - place, -1));
    };
    const int before = border(i - 1), here = border(i), after = border(i + 1);
    const int true_motion = luma.at(left + i % 4, top - 1) + luma.at(left - 1, top + i / 4) -
                            luma.at(left - 1, top - 1);
    int sum = 4;
#pragma unroll
    for (int k = 0; k < 4; k++)
        sum += luma.at(left + k, top - 1) + luma.at(left - 1, top + k);
    list[i] = (uint8_t)((before + 2 * here + after + 2) >> 2);
    list[16 + i] = (uint8_t)((before + here + 1) >> 1);
    list[32 + i] = (uint8_t)clamp_sample(true_motion);
    list[48 + i] = (uint8_t)(sum >> 3);
}

/* Totals so far, the same in every lane. */
struct block_progress {
    float score, mode_bits;
    uint32_t nonzero;
};

/* Chooses the modes of a turn's blocks, and puts the blocks on the canvas. */
__device__ __forceinline__ void take_block_turn(workspace &space, int turn,
                                                block_progress &progress)
{
    const vp8_quantiser &quantiser = space.settings.luma;
    const int half = threadIdx.x / 16 % 2, i = threadIdx.x % 16;
    const int y = turn / 2 - half, x = turn - 2 * y, block = 4 * y + x;
    const bool has_block = y >= 0 && y < 4;
    canvas &luma = space.planes[PLANE_Y], &modes = space.planes[PLANE_MODES];
    uint8_t *list = space.predictions[half];
    if (has_block)
        list_predictions(list, luma, 4 * x, 4 * y, i);
    __syncwarp();

    uint32_t rank = UINT32_MAX;
    quantised tried = {};
    float mode_bits = 0;
    if (has_block && i < BLOCK_MODES) {
        mode_bits = MODE_COSTS.block[modes.at(x, y - 1)][modes.at(x - 1, y)][i];
        const uint4 rows = *reinterpret_cast<const uint4 *>(MODE_PICKS[i]);
        const uint32_t picks[4] = {rows.x, rows.y, rows.z, rows.w};
        float residue[16];
        transform_residue(residue, space.source, block,
                          [&](int k) { return list[picks[k / 4] >> k % 4 * 8 & 255]; });
        const int context =
            first_context({progress.nonzero, space.nonzero_above, space.nonzero_left}, block);
        tried = quantise<LUMA_WITH_DC>(space.block_trials[half][i], residue, context, quantiser,
                                       space.source.importance, space.costs);
        rank = ranked(tried.score + mode_bits, i);
    }
    rank = least_of_lanes<1, 16>(rank);
    __syncwarp();

    const int mode = mode_of(rank);
    if (has_block) {
        const block_levels &levels = space.block_trials[half][mode];
        const int residue = inverse_transform<DCT>(dequantise(levels, quantiser), i % 4, i / 4);
        luma.at(4 * x + i % 4, 4 * y + i / 4) =
            (uint8_t)clamp_sample(list[MODE_PICKS[mode][i]] + residue);
        space.chosen_levels[block].at[i] = levels.at[i];
        if (i == mode)
            modes.at(x, y) = (uint8_t)mode;
    }
    const block_progress own = {has_block ? score_of(rank) : 0,
                                __shfl_sync(WHOLE_WARP, mode_bits, mode, 16),
                                __shfl_sync(WHOLE_WARP, tried.nonzero ? 1U << block : 0, mode, 16)};
    progress.score += own.score + __shfl_xor_sync(WHOLE_WARP, own.score, 16);
    progress.mode_bits += own.mode_bits + __shfl_xor_sync(WHOLE_WARP, own.mode_bits, 16);
    progress.nonzero |= own.nonzero | __shfl_xor_sync(WHOLE_WARP, own.nonzero, 16);
    __syncwarp();
}
