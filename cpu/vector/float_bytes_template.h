/* sum_bytes() at the width of the vector header that is included first. */
#pragma once

#include "cpu/vector/float_sums_template.h"

SPECIALISED void sum_byte_block(float *const *sums, struct block block,
                                const struct byte_terms *terms)
{
    enum { BYTES_AHEAD = 256 }; /* There are more rows than the hardware prefetcher tracks. */
    floats chains[CHAINS];
    begin_block(chains, sums, block);
    ptrdiff_t t = 0;
    do {
        const uint8_t *input = terms->inputs[t] + block.at;
        __builtin_prefetch(input + BYTES_AHEAD);
        floats values[CHAINS / SUM_ROWS];
        UNROLLED_FOR (v, block.vectors)
            values[v] = to_floats(widen(input + v * LANES, 8));
        UNROLLED_FOR (i, SUM_ROWS * block.vectors) {
            const float weight = terms->weights[i / block.vectors * terms->count + t];
            chains[i] = multiply_add(splat(weight), values[i % block.vectors], chains[i]);
        }
    } while (++t < terms->count);
    end_block(chains, sums, block);
}

static void sum_bytes(float *const *row_sums, int samples, const struct byte_terms *byte_terms)
{
    enum { VECTORS = CHAINS / SUM_ROWS };
    const ptrdiff_t length = (ptrdiff_t)round_up((size_t)samples, ROW_GRAIN);
    /* Copies, which no store can alias. */
    const struct byte_terms terms = *byte_terms;
    float *sums[SUM_ROWS];
    memcpy(sums, row_sums, sizeof sums);
    ptrdiff_t at = 0;
    for (; at + VECTORS * LANES <= length; at += VECTORS * LANES)
        sum_byte_block(sums, (struct block){SUM_ROWS, VECTORS, at, SUM_SET}, &terms);
    for (; at < length; at += LANES)
        sum_byte_block(sums, (struct block){SUM_ROWS, 1, at, SUM_SET}, &terms);
}
