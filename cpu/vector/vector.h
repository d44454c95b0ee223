/* Vector code of any width, included by way of one instruction set's vector_*.h. That defines the
 * number of its REGISTERS, the types `floats` and `ints`, which hold LANES elements and take C's
 * operators, and these:
 *
 *   splat, lesser, greater, square_root, round_to_ints
 *   multiply_add(a, b, sum)                        fmaf(), which is slow in SSE2
 *   add_exact_product(a, b, sum)                   the same, quickly, if a * b is exact in a float
 *   spread_alpha(values, of_pixel)                 gives each lane its pixel's alpha
 *   gather_pairs(&first, &second, table, indices)  table[index] and table[index + 1]
 *   add_to_doubles(sums, values)                   adds ints to LANES doubles in memory
 *   widen(pixels, depth)                           LANES samples
 *   narrow(pixels, levels, depth)                  four vectors of samples, negative ones as zero
 *   transpose(rows)                                four vectors, where they have four lanes
 */
#pragma once

#include <string.h>

#include "cpu/primitives/vectorised.h"

/* A loop of constant length that must become straight code, for its array to stay in registers. */
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif
#define UNROLLED_FOR(i, count) UNROLL for (ptrdiff_t i = 0; i < (count); i++)

static inline floats read_floats(const float *from)
{
    floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

static inline void write_floats(float *to, floats values)
{
    memcpy(to, &values, sizeof values);
}

static inline floats to_floats(ints values)
{
    return __builtin_convertvector(values, floats);
}

static inline floats choose(ints bit_mask, floats yes, floats no)
{
    return (floats)((bit_mask & (ints)yes) | (~bit_mask & (ints)no));
}

static inline floats magnitude(floats values)
{
    return (floats)((ints)values & INT32_MAX);
}

/* Which lanes hold alpha. Pixels with alpha have 2 or 4 channels, so a vector holds whole pixels
 * and these are the same for every vector. */
struct alpha_lanes {
    ints is_alpha; /* All ones or zero. */
    ints of_pixel; /* For spread_alpha(). */
};

static inline struct alpha_lanes alpha_lanes(int channels)
{
    static const int32_t counting[16] = {0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
    ints place;
    memcpy(&place, counting, sizeof place);
    const ints of_pixel = place | (channels - 1);
    return (struct alpha_lanes){(place == of_pixel) & (channels % 2 ? 0 : -1), of_pixel};
}

/* Separate loads: gather instructions are slower on AMD processors and on many of Intel's. */
SPECIALISED floats look_up(const float *table, const uint8_t *pixels, ptrdiff_t at, int depth)
{
    floats values = splat(0);
    UNROLLED_FOR (i, LANES)
        values[i] = table[read_sample(pixels, at + i, depth)];
    return values;
}
