#include "cpu/primitives/pair_sums.h"

static void add_pairs(double *const *sums, int length, const struct pair *line,
                      const struct pair_term *chain)
{
    for (ptrdiff_t at = 0; at < length; at += ROW_GRAIN) {
        int32_t block[SUM_ROWS][ROW_GRAIN] = {0};
        for (const struct pair_term *term = chain; term < chain + chain->chain_length; term++) {
            const struct pair *values = line + at + term->offset;
#pragma GCC unroll 1 /* Unrolled in full, it is not always vectorised. */
            for (int i = 0; i < ROW_GRAIN; i++)
                for (int r = 0; r < SUM_ROWS; r++)
                    block[r][i] += term->weights[r].upper * values[i].upper +
                                   term->weights[r].lower * values[i].lower;
        }
        for (int r = 0; r < SUM_ROWS; r++)
            for (int i = 0; i < ROW_GRAIN; i++)
                sums[r][at + i] += block[r][i];
    }
}

pair_sum_routine *pair_sum_routine_for(enum simd_level simd)
{
#ifdef __x86_64__
    if (simd >= SIMD_AVX2)
        return simd == SIMD_AVX2 ? add_pairs_avx2 : add_pairs_avx512;
#endif
    (void)simd;
    return add_pairs;
}
