/* What vector.h asks of an instruction set, in SSE2, which every x86-64 has. */
#pragma once

#include "core/base.h"
#include "cpu/vector/fused_sse2.h"

#define LANES ((ptrdiff_t)4)
#define REGISTERS 16
typedef float floats __attribute__((vector_size(16)));
typedef int32_t ints __attribute__((vector_size(sizeof(floats))));

#define splat(value) ((floats)_mm_set1_ps(value))
#define add_exact_product(a, b, sum) ((a) * (b) + (sum))
#define lesser _mm_min_ps
#define greater _mm_max_ps
#define square_root _mm_sqrt_ps
#define round_to_ints(values) ((ints)_mm_cvtps_epi32(values))

static inline floats multiply_add(floats a, floats b, floats sum)
{
    return to_singles(fused_multiply_add(to_doubles(a), to_doubles(b), to_doubles(sum)));
}

static inline floats spread_alpha(floats values, ints of_pixel)
{
    return of_pixel[0] == 1 ? _mm_shuffle_ps(values, values, _MM_SHUFFLE(3, 3, 1, 1))
                            : _mm_shuffle_ps(values, values, _MM_SHUFFLE(3, 3, 3, 3));
}

static inline void gather_pairs(floats *first, floats *second, const float *table, ints at)
{
    const __m128 low =
        (__m128)_mm_unpacklo_epi64(_mm_loadu_si64(table + at[0]), _mm_loadu_si64(table + at[1]));
    const __m128 high =
        (__m128)_mm_unpacklo_epi64(_mm_loadu_si64(table + at[2]), _mm_loadu_si64(table + at[3]));
    *first = _mm_shuffle_ps(low, high, _MM_SHUFFLE(2, 0, 2, 0));
    *second = _mm_shuffle_ps(low, high, _MM_SHUFFLE(3, 1, 3, 1));
}

static inline ints widen(const uint8_t *pixels, int depth)
{
    const __m128i zero = _mm_setzero_si128();
    const __m128i words =
        depth == 8 ? _mm_unpacklo_epi8(_mm_loadu_si32(pixels), zero) : _mm_loadu_si64(pixels);
    return (ints)_mm_unpacklo_epi16(words, zero);
}

/* SSE2 packs only to signed 16 bits, so the levels go down by 2^15 and back up. The first step
 * would wrap INT32_MIN, which is what a sum far below zero converts to, so negatives are cleared.
 */
static inline __m128i pack_words(ints low, ints high)
{
    low = (low & ~(low >> 31)) + INT16_MIN;
    high = (high & ~(high >> 31)) + INT16_MIN;
    return _mm_packs_epi32((__m128i)low, (__m128i)high) ^ _mm_set1_epi16(INT16_MIN);
}

static inline void narrow(uint8_t *pixels, const ints levels[4], int depth)
{
    __m128i_u *to = (__m128i_u *)pixels;
    if (depth == 8) {
        const __m128i low = _mm_packs_epi32((__m128i)levels[0], (__m128i)levels[1]);
        const __m128i high = _mm_packs_epi32((__m128i)levels[2], (__m128i)levels[3]);
        _mm_storeu_si128(to, _mm_packus_epi16(low, high));
    } else {
        _mm_storeu_si128(to, pack_words(levels[0], levels[1]));
        _mm_storeu_si128(to + 1, pack_words(levels[2], levels[3]));
    }
}

static inline void transpose(floats rows[4])
{
    _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
}

#include "cpu/vector/vector.h"
