/* pair_sums.c's loop at the width of the vector header that is included first. */
#pragma once

#include "cpu/primitives/pair_sums.h"
#include "cpu/x86/vector.h"

/* The sums of SUM_ROWS rows of this many vectors take half of the registers. */
enum { BLOCK_VECTORS = LANES / 4 };

/* Adds to each lane of `sums` the two products of its pair of values and its pair of weights. */
typedef ints pair_multiplier(ints sums, ints values, ints weights);

SPECIALISED void add_pair_block(double *const *sums, ptrdiff_t at, ptrdiff_t vectors,
                                const struct pair *line, const struct pair_term *chain,
                                pair_multiplier *multiply_add_pairs)
{
    ints block[SUM_ROWS][BLOCK_VECTORS] = {0};
    const struct pair_term *term = chain, *end = chain + chain->chain_length;
    do {
        ints values[BLOCK_VECTORS];
        UNROLLED_FOR (v, vectors)
            memcpy(&values[v], line + at + term->offset + v * LANES, sizeof *values);
        UNROLLED_FOR (r, SUM_ROWS) {
            int32_t weights;
            memcpy(&weights, &term->weights[r], sizeof weights);
            UNROLLED_FOR (v, vectors)
                block[r][v] = multiply_add_pairs(block[r][v], values[v], (ints){0} + weights);
        }
    } while (++term < end);
    UNROLLED_FOR (r, SUM_ROWS)
        UNROLLED_FOR (v, vectors)
            add_to_doubles(sums[r] + at + v * LANES, block[r][v]);
}

SPECIALISED void add_pairs(double *const *row_sums, int samples, const struct pair *line,
                           const struct pair_term *chain, pair_multiplier *multiply_add_pairs)
{
    const ptrdiff_t length = (ptrdiff_t)round_up((size_t)samples, ROW_GRAIN);
    double *sums[SUM_ROWS];
    memcpy(sums, row_sums, sizeof sums);
    ptrdiff_t at = 0;
    for (; at + BLOCK_VECTORS * LANES <= length; at += BLOCK_VECTORS * LANES)
        add_pair_block(sums, at, BLOCK_VECTORS, line, chain, multiply_add_pairs);
    for (; at < length; at += LANES)
        add_pair_block(sums, at, 1, line, chain, multiply_add_pairs);
}
