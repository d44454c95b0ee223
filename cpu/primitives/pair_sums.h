/* The inner loop of a whole dense pass: multiplying 16-bit integers in pairs, as x86's pmaddwd
 * does. pair_sums.c defines it, and every SIMD level gives the same sums. */
#pragma once

#include "core/simd.h"
#include "cpu/primitives/float_rows.h"

/* Two values, or their two weights: from one source row and from the row below it. */
struct pair {
    int16_t upper, lower;
};

/* For each of SUM_ROWS rows of sums, the weights of the line from sample `offset` on. */
struct pair_term {
    struct pair weights[SUM_ROWS];
    uint16_t offset;
    /* In the first term of a chain, how many terms it has. A chain's sums fit in 32 bits. */
    uint16_t chain_length;
};

/* Adds one chain to each of SUM_ROWS rows of sums, for `length` samples rounded up to ROW_GRAIN.
 * The sums are integers, which doubles hold exactly and vector code can convert. Rows may repeat.
 */
typedef void pair_sum_routine(double *const *sums, int length, const struct pair *line,
                              const struct pair_term *chain);

pair_sum_routine *pair_sum_routine_for(enum simd_level simd);

pair_sum_routine add_pairs_avx2, add_pairs_avx512;
