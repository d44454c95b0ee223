#include <immintrin.h>

#include "cpu/float_rows.h"

#define LANES ((ptrdiff_t)8)
typedef float floats __attribute__((vector_size(32)));
typedef int32_t ints __attribute__((vector_size(sizeof(floats))));

#define splat(value) ((floats)_mm256_set1_ps(value))
#define multiply_add _mm256_fmadd_ps
#define lesser _mm256_min_ps
#define greater _mm256_max_ps
#define square_root _mm256_sqrt_ps
#define round_to_ints(values) ((ints)_mm256_cvtps_epi32(values))
#define gather(table, indices) \
    ((floats)_mm256_i32gather_ps(table, (__m256i)(indices), sizeof(float)))
#define permute_quads(values, indices) _mm256_permutevar_ps(values, (__m256i)(indices))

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

#include "cpu/float_rows_template.h"

/* Four columns of eight rows. Loading row r + 4 beside row r leaves only shuffles within halves. */
SPECIALISED void transpose(floats columns[4], const float *const rows[8])
{
    floats pairs[4];
#pragma GCC unroll 4
    for (int r = 0; r < 4; r++)
        pairs[r] = _mm256_loadu2_m128(rows[r + 4], rows[r]);
    const floats low01 = _mm256_unpacklo_ps(pairs[0], pairs[1]);
    const floats low23 = _mm256_unpacklo_ps(pairs[2], pairs[3]);
    const floats high01 = _mm256_unpackhi_ps(pairs[0], pairs[1]);
    const floats high23 = _mm256_unpackhi_ps(pairs[2], pairs[3]);
    columns[0] = _mm256_shuffle_ps(low01, low23, _MM_SHUFFLE(1, 0, 1, 0));
    columns[1] = _mm256_shuffle_ps(low01, low23, _MM_SHUFFLE(3, 2, 3, 2));
    columns[2] = _mm256_shuffle_ps(high01, high23, _MM_SHUFFLE(1, 0, 1, 0));
    columns[3] = _mm256_shuffle_ps(high01, high23, _MM_SHUFFLE(3, 2, 3, 2));
}

void rows_to_band_avx2(float *band, float *const *rows, int length)
{
    for (int top = 0; top < BAND_ROWS; top += 8) {
        const float *starts[8];
        memcpy(starts, rows + top, sizeof starts);
        for (ptrdiff_t i = 0; i < length; i += 4) {
            const float *from[8];
            floats columns[4];
#pragma GCC unroll 8
            for (int r = 0; r < 8; r++)
                from[r] = starts[r] + i;
            transpose(columns, from);
#pragma GCC unroll 4
            for (int k = 0; k < 4; k++)
                write_floats(band + (i + k) * BAND_ROWS + top, columns[k]);
        }
    }
}

void band_to_rows_avx2(float *const *rows, const float *band, int length)
{
    for (int top = 0; top < BAND_ROWS; top += 4) {
        float *to[4];
        memcpy(to, rows + top, sizeof to);
        for (ptrdiff_t i = 0; i < length; i += 8) {
            const float *from[8];
            floats pieces[4];
#pragma GCC unroll 8
            for (int k = 0; k < 8; k++)
                from[k] = band + (i + k) * BAND_ROWS + top;
            transpose(pieces, from);
#pragma GCC unroll 4
            for (int r = 0; r < 4; r++)
                write_floats(to[r] + i, pieces[r]);
        }
    }
}

const struct float_routines float_routines_avx2 = {
    .load = load,
    .store = store,
    .sum_terms = sum_terms,
    .rows_to_band = rows_to_band_avx2,
    .band_to_rows = band_to_rows_avx2,
    .sum_chains = sum_chains,
};
