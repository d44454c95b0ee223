#include "cpu/x86/vector_avx512.h"

#include "cpu/x86/pair_sums_template.h"

SPECIALISED ints multiply_then_add(ints sums, ints values, ints weights)
{
    return sums + (ints)_mm512_madd_epi16((__m512i)values, (__m512i)weights);
}

/* VNNI does both in one instruction. The first processors with AVX-512 lack it, so this file is not
 * compiled for it, and cannot use the intrinsic. */
SPECIALISED ints multiply_and_add(ints sums, ints values, ints weights)
{
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(values), "v"(weights));
    return sums;
}

void add_pairs_avx512(double *const *sums, int length, const struct pair *line,
                      const struct pair_term *chain)
{
    if (__builtin_cpu_supports("avx512vnni"))
        add_pairs(sums, length, line, chain, multiply_and_add);
    else
        add_pairs(sums, length, line, chain, multiply_then_add);
}
