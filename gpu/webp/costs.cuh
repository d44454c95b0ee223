/* What modes and levels cost in bits, worked out by the compiler. The frame's own probabilities are
 * not known until every choice has been made, so these go by the format's defaults. */
#pragma once

#include "gpu/webp/logarithm.cuh"
#include "gpu/webp/syntax.cuh"

/* A level's cost goes by the exponent and the next bit of its magnitude plus 1. That makes classes
 * close to the format's own: 0, 1, 2, 3 to 4, 5 to 6, 7 to 10, and so on up to 2046. */
constexpr int MAGNITUDE_CLASSES = 23;

__device__ inline uint32_t magnitude_class(float level)
{
    return (__float_as_uint(fabsf(level) + 1) >> 22) - (__float_as_uint(1) >> 22);
}

__device__ constexpr int least_in_class(int number)
{
    return ((2 + number % 2) << number / 2) / 2 - 1;
}

struct token_costs {
    /* With the sign, and in contexts 1 and 2 with the decision that the block goes on. */
    float level[MAGNITUDE_CLASSES];
    float end, going_on;
};

struct level_costs {
    token_costs of[BLOCK_TYPES][BANDS][CONTEXTS];
};

struct mode_costs {
    float whole[WHOLE_MODES], chroma[WHOLE_MODES];
    float by_blocks, block[BLOCK_MODES][BLOCK_MODES][BLOCK_MODES]; /* Above, left, own. */
};

/* A table, since nvcc limits how much work a constant may take. */
struct chance_costs {
    float of[256];

    __device__ constexpr chance_costs() : of()
    {
        for (int chance = 1; chance < 256; chance++)
            of[chance] = (float)bit_cost(false, chance) / BIT;
    }
};
static __device__ constexpr chance_costs CHANCE_COSTS;

struct pricer {
    float bits = 0;

    __device__ constexpr bool fixed(bool bit, int probability)
    {
        bits += CHANCE_COSTS.of[bit ? 256 - probability : probability];
        return bit;
    }

    __device__ constexpr bool token(bool bit, int slot)
    {
        return fixed(bit, probability_in(DEFAULT_PROBABILITIES, slot));
    }
};

__device__ constexpr token_costs price_tokens(int slot, int context)
{
    token_costs costs = {};
    pricer end, going_on;
    end.token(false, slot);
    going_on.token(true, slot);
    costs.end = end.bits;
    costs.going_on = going_on.bits;
    for (int i = 0; i < MAGNITUDE_CLASSES; i++) {
        pricer level = context > 0 ? going_on : pricer{};
        spell_magnitude(level, slot, least_in_class(i));
        costs.level[i] = level.bits + (i > 0 ? 1.0F : 0.0F);
    }
    return costs;
}

__device__ constexpr level_costs price_levels()
{
    level_costs costs = {};
    for (int type = 0; type < BLOCK_TYPES; type++)
        for (int band = 0; band < BANDS; band++)
            for (int context = 0; context < CONTEXTS; context++)
                costs.of[type][band][context] =
                    price_tokens(first_slot(type, band, context), context);
    return costs;
}

__device__ constexpr mode_costs price_modes()
{
    mode_costs costs = {};
    for (int mode = 0; mode < WHOLE_MODES; mode++) {
        pricer luma, chroma;
        spell_luma_mode(luma, true, mode);
        spell_chroma_mode(chroma, mode);
        costs.whole[mode] = luma.bits;
        costs.chroma[mode] = chroma.bits;
    }
    pricer by_blocks;
    spell_luma_mode(by_blocks, false, 0);
    costs.by_blocks = by_blocks.bits;
    for (int above = 0; above < BLOCK_MODES; above++) {
        for (int left = 0; left < BLOCK_MODES; left++) {
            for (int mode = 0; mode < BLOCK_MODES; mode++) {
                pricer block;
                spell_block_mode(block, above, left, mode);
                costs.block[above][left][mode] = block.bits;
            }
        }
    }
    return costs;
}

static __device__ constexpr level_costs LEVEL_COSTS = price_levels();
static __device__ constexpr mode_costs MODE_COSTS = price_modes();
