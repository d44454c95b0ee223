/* Quantises one block in one thread, and scores the result.
 *
 * A *score* is in bits: those that the choice takes, plus those that its error is worth. Every
 * choice in the encoder goes to the lowest score. */
#pragma once

#include "gpu/webp/costs.cuh"
#include "gpu/webp/transform.cuh"

/* Added before rounding towards 0. Under a half, since a smaller level is also a cheaper one. */
constexpr float ROUNDING = 0.45F;
/* In steps. Coefficients under this are not worth going on for. */
constexpr float LEAST_KEPT = 0.6F;

struct quantised {
    float score;
    bool nonzero;
};

__device__ __forceinline__ float in_steps(const float (&block)[16], int n,
                                          const vp8_quantiser &quantiser)
{
    return block[zigzag(n)] * (FORWARD_SCALE * quantiser.per_step[n > 0]);
}

/* A forecast of quantise()'s `nonzero`, for the contexts of blocks that are quantised together. */
template <block_type TYPE>
__device__ __forceinline__ bool looks_nonzero(const float (&block)[16],
                                              const vp8_quantiser &quantiser)
{
    float largest = 0;
#pragma unroll
    for (int n = TYPE == LUMA_WITHOUT_DC; n < 16; n++)
        largest = fmaxf(largest, fabsf(in_steps(block, n, quantiser)));
    return largest > 0.75F;
}

/* `block` is from forward_transform(). It ends the block wherever that scores best, which drops the
 * last few levels if they cost more than they are worth. */
template <block_type TYPE>
__device__ __forceinline__ quantised quantise(block_levels &out, const float (&block)[16],
                                              int context, const vp8_quantiser &quantiser,
                                              float importance, const level_costs &all_costs)
{
    constexpr int FIRST = TYPE == LUMA_WITHOUT_DC;
    const auto &costs = all_costs.of[TYPE];
    float exact[16], largest_on[17] = {}, all_lost = 0;
#pragma unroll
    for (int n = 15; n >= FIRST; n--) {
        exact[n] = in_steps(block, n, quantiser);
        largest_on[n] = fmaxf(largest_on[n + 1], fabsf(exact[n]));
        all_lost = fmaf(exact[n] * exact[n], importance * quantiser.error_bits[n > 0], all_lost);
    }
    /* These two leave out `all_lost`, which is the error if every level is 0. */
    float so_far = context == 0 ? costs[FIRST][0].going_on : 0, best = costs[FIRST][context].end;
    int levels[16] = {}, end = 0;
#pragma unroll
    for (int n = FIRST; n < 16; n++) {
        /* Most blocks of a soft picture have only their first few levels. */
        if ((n == 1 || n == 3 || n == 6 || n == 10) && largest_on[n] < LEAST_KEPT)
            break;
        levels[n] = (int)(exact[n] + copysignf(ROUNDING, exact[n]));
        const float level = (float)levels[n];
        so_far += fmaf(level * fmaf(exact[n], -2, level), importance * quantiser.error_bits[n > 0],
                       costs[band_of(n)][context].level[magnitude_class(level)]);
        context = min(abs(levels[n]), 2);
        const float if_last = n < 15 ? so_far + costs[band_of((n + 1) % 16)][context].end : so_far;
        if (context > 0 && if_last < best) {
            best = if_last;
            end = n + 1;
        }
    }
    block_levels kept;
#pragma unroll
    for (int n = 0; n < 16; n++)
        kept.at[n] = (int16_t)(n < end ? levels[n] : 0);
    out = kept;
    return {fmaxf(all_lost + best, 0), end > 0};
}

/* A score and a mode in one word, so that the least of them is the best. */
__device__ inline uint32_t ranked(float score, int mode)
{
    return (__float_as_uint(score) & ~15U) | (uint32_t)mode;
}

__device__ inline int mode_of(uint32_t rank)
{
    return (int)(rank & 15);
}

__device__ inline float score_of(uint32_t rank)
{
    return __uint_as_float(rank & ~15U);
}
