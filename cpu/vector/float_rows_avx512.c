#include "cpu/vector/vector_avx512.h"

#include "cpu/vector/float_bilateral_template.h"
#include "cpu/vector/float_bytes_template.h"
#include "cpu/vector/float_levels_template.h"
#include "cpu/vector/float_sums_template.h"

/* Transposes the square that each 128 bits of four vectors make. */
SPECIALISED void transpose_lanes(floats rows[4])
{
    const floats low01 = _mm512_unpacklo_ps(rows[0], rows[1]);
    const floats low23 = _mm512_unpacklo_ps(rows[2], rows[3]);
    const floats high01 = _mm512_unpackhi_ps(rows[0], rows[1]);
    const floats high23 = _mm512_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm512_shuffle_ps(low01, low23, _MM_SHUFFLE(1, 0, 1, 0));
    rows[1] = _mm512_shuffle_ps(low01, low23, _MM_SHUFFLE(3, 2, 3, 2));
    rows[2] = _mm512_shuffle_ps(high01, high23, _MM_SHUFFLE(1, 0, 1, 0));
    rows[3] = _mm512_shuffle_ps(high01, high23, _MM_SHUFFLE(3, 2, 3, 2));
}

/* Eight columns at a time. Loading row r + 8 beside row r saves one of the four rounds of shuffles
 * that a transposition takes. */
static void rows_to_band(float *band, float *const *rows, int length)
{
    /* The first 128 bits of each half of two vectors, and the second. */
    const __m512i firsts = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
    const __m512i seconds = _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15);
    const float *from[BAND_ROWS];
    memcpy(from, rows, sizeof from);
    for (ptrdiff_t i = 0; i < length; i += 8) {
        floats pairs[8];
        UNROLLED_FOR (r, 8)
            pairs[r] = _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps(from[r] + i)),
                                          _mm256_loadu_ps(from[r + 8] + i), 1);
        transpose_lanes(pairs);
        transpose_lanes(pairs + 4);
        UNROLLED_FOR (k, 4) {
            const __m512d upper = (__m512d)pairs[k], lower = (__m512d)pairs[k + 4];
            float *column = band + (i + k) * BAND_ROWS;
            write_floats(column, (floats)_mm512_permutex2var_pd(upper, firsts, lower));
            write_floats(column + 4 * LANES, (floats)_mm512_permutex2var_pd(upper, seconds, lower));
        }
    }
}

const struct float_routines float_routines_avx512 = {
    .load = load,
    .store = store,
    SUMS_IN_BLOCKS,
    .sum_bytes = sum_bytes,
    .rows_to_band = rows_to_band,
    .band_to_rows = band_to_rows_avx2,
    .sum_bilateral = sum_bilateral,
};
