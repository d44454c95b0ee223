#include "cpu/x86/vector_avx2.h"

#include "cpu/x86/pair_sums_template.h"

SPECIALISED ints multiply_then_add(ints sums, ints values, ints weights)
{
    return sums + (ints)_mm256_madd_epi16((__m256i)values, (__m256i)weights);
}

void add_pairs_avx2(double *const *sums, int length, const struct pair *line,
                    const struct pair_term *chain)
{
    add_pairs(sums, length, line, chain, multiply_then_add);
}
