/* What vector.h asks of an instruction set, in AVX-512. */
#pragma once

#include <immintrin.h>

#include "core/base.h"

#define LANES ((ptrdiff_t)16)
#define REGISTERS 32
typedef float floats __attribute__((vector_size(64)));
typedef int32_t ints __attribute__((vector_size(sizeof(floats))));

#define splat(value) ((floats)_mm512_set1_ps(value))
#define multiply_add _mm512_fmadd_ps
#define add_exact_product multiply_add
#define lesser _mm512_min_ps
#define greater _mm512_max_ps
#define square_root _mm512_sqrt_ps
#define round_to_ints(values) ((ints)_mm512_cvtps_epi32(values))
#define spread_alpha(values, indices) _mm512_permutevar_ps(values, (__m512i)(indices))

static inline void gather_pairs(floats *first, floats *second, const float *table, ints indices)
{
    *first = _mm512_i32gather_ps((__m512i)indices, table, sizeof(float));
    *second = _mm512_i32gather_ps((__m512i)indices, table + 1, sizeof(float));
}

static inline void add_to_doubles(double *sums, ints values)
{
    const __m512d low = _mm512_cvtepi32_pd(_mm512_castsi512_si256((__m512i)values));
    const __m512d high = _mm512_cvtepi32_pd(_mm512_extracti64x4_epi64((__m512i)values, 1));
    _mm512_storeu_pd(sums, _mm512_loadu_pd(sums) + low);
    _mm512_storeu_pd(sums + 8, _mm512_loadu_pd(sums + 8) + high);
}

static inline ints widen(const uint8_t *pixels, int depth)
{
    return (ints)(depth == 8
                      ? _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i_u *)pixels))
                      : _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i_u *)pixels)));
}

/* Packing works within quarters, and the permutes put the pieces back in order. */
static inline void narrow(uint8_t *pixels, const ints levels[4], int depth)
{
    const __m512i low = _mm512_packus_epi32((__m512i)levels[0], (__m512i)levels[1]);
    const __m512i high = _mm512_packus_epi32((__m512i)levels[2], (__m512i)levels[3]);
    if (depth == 8) {
        const __m512i order =
            _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
        _mm512_storeu_si512(pixels,
                            _mm512_permutexvar_epi32(order, _mm512_packus_epi16(low, high)));
    } else {
        const __m512i order = _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7);
        _mm512_storeu_si512(pixels, _mm512_permutexvar_epi64(order, low));
        _mm512_storeu_si512(pixels + sizeof low, _mm512_permutexvar_epi64(order, high));
    }
}

#include "cpu/vector/vector.h"
