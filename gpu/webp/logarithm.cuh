/* Logarithms in integers, so that every GPU makes the same choices. */
#pragma once

#include "core/base.h"

constexpr int BIT = 256; /* The unit of the results. */

/* log2(value), rounded down, for a value of 1 or more. Each squaring gives one more binary place.
 */
__device__ constexpr int scaled_log2(uint32_t value)
{
    int result = 31;
    for (; value < 1U << 31; value *= 2)
        result--;
    for (int place = 1; place < BIT; place *= 2) {
        const uint64_t square = (uint64_t)value * value;
        const int digit = (int)(square >> 63);
        result = 2 * result + digit;
        value = (uint32_t)(square >> (31 + digit));
    }
    return result;
}

/* What it costs to code a bit whose chance of being 0 is so many 256ths. */
__device__ constexpr int bit_cost(bool bit, int probability)
{
    return 8 * BIT - scaled_log2((uint32_t)(bit ? 256 - probability : probability));
}
