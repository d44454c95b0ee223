/* What vector.h asks of an instruction set, in AVX2. */
#pragma once

#include <immintrin.h>

#include "core/base.h"

#define LANES ((ptrdiff_t)8)
#define REGISTERS 16
typedef float floats __attribute__((vector_size(32)));
typedef int32_t ints __attribute__((vector_size(sizeof(floats))));

#define splat(value) ((floats)_mm256_set1_ps(value))
#define multiply_add _mm256_fmadd_ps
#define add_exact_product multiply_add
#define lesser _mm256_min_ps
#define greater _mm256_max_ps
#define square_root _mm256_sqrt_ps
#define round_to_ints(values) ((ints)_mm256_cvtps_epi32(values))
#define spread_alpha(values, indices) _mm256_permutevar_ps(values, (__m256i)(indices))

static inline __m128 two_pairs(const float *table, int first, int second)
{
    return (__m128)_mm_unpacklo_epi64(_mm_loadu_si64(table + first),
                                      _mm_loadu_si64(table + second));
}

static inline void gather_pairs(floats *first, floats *second, const float *table, ints at)
{
    const __m256 low =
        _mm256_set_m128(two_pairs(table, at[4], at[5]), two_pairs(table, at[0], at[1]));
    const __m256 high =
        _mm256_set_m128(two_pairs(table, at[6], at[7]), two_pairs(table, at[2], at[3]));
    *first = _mm256_shuffle_ps(low, high, _MM_SHUFFLE(2, 0, 2, 0));
    *second = _mm256_shuffle_ps(low, high, _MM_SHUFFLE(3, 1, 3, 1));
}

static inline void add_to_doubles(double *sums, ints values)
{
    const __m256d low = _mm256_cvtepi32_pd(_mm256_castsi256_si128((__m256i)values));
    const __m256d high = _mm256_cvtepi32_pd(_mm256_extracti128_si256((__m256i)values, 1));
    _mm256_storeu_pd(sums, _mm256_loadu_pd(sums) + low);
    _mm256_storeu_pd(sums + 4, _mm256_loadu_pd(sums + 4) + high);
}

static inline ints widen(const uint8_t *pixels, int depth)
{
    return (ints)(depth == 8 ? _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i_u *)pixels))
                             : _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i_u *)pixels)));
}

/* Packing works within halves, and the permutes put the pieces back in order. */
static inline void narrow(uint8_t *pixels, const ints levels[4], int depth)
{
    __m256i_u *to = (__m256i_u *)pixels;
    const __m256i low = _mm256_packus_epi32((__m256i)levels[0], (__m256i)levels[1]);
    const __m256i high = _mm256_packus_epi32((__m256i)levels[2], (__m256i)levels[3]);
    if (depth == 8) {
        const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
        _mm256_storeu_si256(to, _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high), order));
    } else {
        _mm256_storeu_si256(to, _mm256_permute4x64_epi64(low, _MM_SHUFFLE(3, 1, 2, 0)));
        _mm256_storeu_si256(to + 1, _mm256_permute4x64_epi64(high, _MM_SHUFFLE(3, 1, 2, 0)));
    }
}

#include "cpu/vector/vector.h"
