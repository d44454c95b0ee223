#include "cpu/vector/vector_avx2.h"

#include "cpu/vector/float_bilateral_template.h"
#include "cpu/vector/float_bytes_template.h"
#include "cpu/vector/float_levels_template.h"
#include "cpu/vector/float_sums_template.h"

/* Four columns of eight rows. Loading row r + 4 beside row r leaves only shuffles within halves. */
SPECIALISED void transpose(floats columns[4], const float *const rows[8])
{
    floats pairs[4];
    UNROLLED_FOR (r, 4)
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

static void rows_to_band(float *band, float *const *rows, int length)
{
    for (int top = 0; top < BAND_ROWS; top += 8) {
        const float *starts[8];
        memcpy(starts, rows + top, sizeof starts);
        for (ptrdiff_t i = 0; i < length; i += 4) {
            const float *from[8];
            floats columns[4];
            UNROLLED_FOR (r, 8)
                from[r] = starts[r] + i;
            transpose(columns, from);
            UNROLLED_FOR (k, 4)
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
            UNROLLED_FOR (k, 8)
                from[k] = band + (i + k) * BAND_ROWS + top;
            transpose(pieces, from);
            UNROLLED_FOR (r, 4)
                write_floats(to[r] + i, pieces[r]);
        }
    }
}

const struct float_routines float_routines_avx2 = {
    .load = load,
    .store = store,
    SUMS_IN_BLOCKS,
    .sum_bytes = sum_bytes,
    .rows_to_band = rows_to_band,
    .band_to_rows = band_to_rows_avx2,
    .sum_bilateral = sum_bilateral,
};
