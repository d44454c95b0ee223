/* How VP8 spells modes and levels as binary decisions. The same code prices them, counts them and
 * writes them, by what it is given as `out`:
 *
 *   out.fixed(bit, probability)   a decision whose probability the format fixes
 *   out.token(bit, slot)          one whose probability is at this flat index in a token_table
 *
 * Both return the bit. */
#pragma once

#include "gpu/webp/job.cuh"

/* Where in a 4x4 block the nth level belongs. */
__device__ constexpr int zigzag(int n)
{
    return (int)(0xfeb7adc963258410ULL >> 4 * n & 15);
}

__device__ constexpr int band_of(int n)
{
    return (int)(0x7666666665463210ULL >> 4 * n & 15);
}

__device__ constexpr int first_slot(int type, int band, int context)
{
    return ((type * BANDS + band) * CONTEXTS + context) * BRANCHES;
}

__device__ constexpr int probability_in(const token_table &table, int slot)
{
    const int row = slot / BRANCHES;
    return table[row / CONTEXTS / BANDS][row / CONTEXTS % BANDS][row % CONTEXTS][slot % BRANCHES];
}

/* The context of a block's first token: how many of the blocks above and to its left are nonzero.
 * That of any later token is the magnitude before it, up to 2. */
__device__ inline int first_context(const nonzero_blocks &nonzero, int block)
{
    const int side = block < LUMA_BLOCKS ? 4 : block < DCS_BLOCK ? 2 : 1;
    const int within = block & (side * side - 1);
    const uint32_t above =
        within >= side ? nonzero.own << side : nonzero.above >> side * (side - 1);
    const uint32_t left = within & (side - 1) ? nonzero.own << 1 : nonzero.left >> (side - 1);
    return (int)((above >> block & 1) + (left >> block & 1));
}

/* All of a level but its sign, which follows unless it is 0. `slot` is from first_slot(). */
template <typename Out> __device__ constexpr void spell_magnitude(Out &out, int slot, int magnitude)
{
    if (!out.token(magnitude > 0, slot + 1) || !out.token(magnitude > 1, slot + 2))
        return;
    if (!out.token(magnitude > 4, slot + 3)) {
        if (out.token(magnitude > 2, slot + 4))
            out.token(magnitude > 3, slot + 5);
        return;
    }
    /* The categories start at 5, 7, 11, 19, 35 and 67. */
    int category = 0;
    while (category < 5 && magnitude >= 3 + (4 << category))
        category++;
    if (!out.token(category > 1, slot + 6))
        out.token(category == 1, slot + 7);
    else
        out.token(category % 2, slot + 9 + out.token(category > 3, slot + 8));
    const int bits = category < 5 ? category + 1 : 11, rest = magnitude - 3 - (2 << category);
    for (int i = 0; i < bits; i++)
        out.fixed(rest >> (bits - 1 - i) & 1, CATEGORY_PROBABILITIES[category][i]);
}

/* The levels from `end` on are 0, and the one before is not. Before each level, unless it follows a
 * 0, a decision says whether the block goes on. */
template <typename Out>
__device__ void spell_block(Out &out, block_type type, int context, const int16_t *levels, int end)
{
    bool may_end = true;
    for (int n = type == LUMA_WITHOUT_DC; n < 16; n++) {
        const int slot = first_slot(type, band_of(n), context);
        if (may_end && !out.token(n < end, slot))
            return;
        const int level = levels[n];
        spell_magnitude(out, slot, abs(level));
        if (level)
            out.fixed(level < 0, EVEN_ODDS);
        context = min(abs(level), 2);
        may_end = level != 0;
    }
}

template <typename Out> __device__ constexpr void spell_luma_mode(Out &out, bool whole, int mode)
{
    if (!out.fixed(whole, 145))
        return;
    if (out.fixed(mode == MODE_HORIZONTAL || mode == MODE_TRUE_MOTION, 156))
        out.fixed(mode == MODE_TRUE_MOTION, 128);
    else
        out.fixed(mode == MODE_VERTICAL, 163);
}

template <typename Out> __device__ constexpr void spell_chroma_mode(Out &out, int mode)
{
    if (out.fixed(mode != MODE_DC, 142) && out.fixed(mode != MODE_VERTICAL, 114))
        out.fixed(mode == MODE_TRUE_MOTION, 183);
}

template <typename Out>
__device__ constexpr void spell_block_mode(Out &out, int above, int left, int mode)
{
    const uint8_t *odds = MODE_PROBABILITIES[above][left];
    if (!out.fixed(mode > MODE_DC, odds[0]) || !out.fixed(mode > MODE_TRUE_MOTION, odds[1]) ||
        !out.fixed(mode > MODE_VERTICAL, odds[2]))
        return;
    if (!out.fixed(mode >= MODE_DOWN_LEFT, odds[3])) {
        if (out.fixed(mode > MODE_HORIZONTAL, odds[4]))
            out.fixed(mode > MODE_DOWN_RIGHT, odds[5]);
    } else if (out.fixed(mode > MODE_DOWN_LEFT, odds[6]) &&
               out.fixed(mode > MODE_VERTICAL_LEFT, odds[7])) {
        out.fixed(mode > MODE_HORIZONTAL_DOWN, odds[8]);
    }
}
