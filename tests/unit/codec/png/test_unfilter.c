/* Every SIMD level must undo the filters as the PNG specification applies them. */
#include <stdlib.h>
#include <string.h>

#include "codec/png/unfilter.h"
#include "tests/unit/support.h"

static int specified_prediction(int filter, int a, int b, int c)
{
    const int p = a + b - c, pa = abs(p - a), pb = abs(p - b), pc = abs(p - c);
    const int predictions[] = {0, a, b, (a + b) >> 1, pa <= pb && pa <= pc ? a : pb <= pc ? b : c};
    return predictions[filter];
}

/* `rows` holds the row above the band and then the band, all `band.out_stride` apart. */
static void check_band(struct png_band band, const uint8_t *rows, const uint8_t *filters)
{
    const size_t size = band.row_bytes, stride = band.out_stride, step = (size_t)band.pixel_bytes;
    uint8_t *filtered = calloc(band.rows * (1 + size) + PNG_UNFILTER_OVERRUN, 1), *next = filtered;
    for (int y = 0; y < band.rows; y++) {
        const uint8_t *above = rows + y * stride, *row = above + stride;
        *next++ = filters[y];
        for (size_t i = 0; i < size; i++)
            *next++ = row[i] - specified_prediction(filters[y], i < step ? 0 : row[i - step],
                                                    above[i], i < step ? 0 : above[i - step]);
    }
    band.filtered = filtered;
    band.above = rows;
    band.out = malloc(band.rows * stride);
    for (enum simd_level level = SIMD_NONE; level <= simd_best(); level++) {
        memset(band.out, 0xa5, band.rows * stride);
        assert_true(png_unfilter(&band, level));
        for (int y = 0; y < band.rows; y++)
            if (memcmp(band.out + y * stride, rows + (y + 1) * stride, size) != 0)
                fail_msg("%s: row %d of %d, filter %d, %zu bytes in pixels of %zu",
                         simd_name(level), y, band.rows, filters[y], size, step);
    }
    free(band.out);
    free(filtered);
}

static void mixed_filters_at_awkward_sizes(void **state)
{
    (void)state;
    for (int trial = 0; trial < 600; trial++) {
        struct png_band band = {.rows = trial % 2 ? PNG_UNFILTER_ROWS
                                                  : random_between(1, PNG_UNFILTER_ROWS),
                                .pixel_bytes = random_between(1, 8)};
        band.row_bytes = (size_t)band.pixel_bytes * random_between(1, trial % 3 ? 40 : 600);
        band.out_stride = round_up(band.row_bytes, PNG_UNFILTER_OVERRUN);
        uint8_t *rows = calloc(band.rows + 1, band.out_stride), filters[PNG_UNFILTER_ROWS] = {0};
        for (size_t i = 0; i < (band.rows + 1) * band.out_stride; i++)
            rows[i] = (uint8_t)(trial % 5 ? random_between(0, 255) : random_between(-3, 3));
        for (int y = 0; y < band.rows; y++)
            filters[y] = (uint8_t)random_between(PNG_NONE, PNG_PAETH);
        check_band(band, rows, filters);
        free(rows);
    }
}

/* Each pair of columns has c and b in one row, and a under c. */
static void paeth_on_every_triple(void **state)
{
    (void)state;
    enum { SIZE = 2 * 256 * 256, PAIRS = PNG_UNFILTER_ROWS / 2 };
    const struct png_band band = {
        .rows = PNG_UNFILTER_ROWS, .pixel_bytes = 1, .row_bytes = SIZE, .out_stride = SIZE};
    uint8_t *rows = calloc(PNG_UNFILTER_ROWS + 1, SIZE), filters[PNG_UNFILTER_ROWS];
    for (int y = 0; y < PNG_UNFILTER_ROWS; y++)
        filters[y] = y % 2 ? PNG_NONE : PNG_PAETH;
    for (int a = 0; a < 256; a++) {
        uint8_t *above = rows + (size_t)(a % PAIRS) * 2 * SIZE;
        for (size_t i = 0; i < SIZE / 2; i++) {
            above[2 * i] = (uint8_t)i;
            above[2 * i + 1] = (uint8_t)(i >> 8);
        }
        memset(above + SIZE, a, SIZE);
        if (a % PAIRS == PAIRS - 1 || a == 255)
            check_band(band, rows, filters);
    }
    free(rows);
}

static void an_unknown_filter_is_refused(void **state)
{
    (void)state;
    const uint8_t filtered[32] = {PNG_SUB, 7, PNG_PAETH + 1, 7}, above[16] = {0};
    uint8_t out[32];
    const struct png_band band = {filtered, above, out, 16, 1, 2, 1};
    assert_false(png_unfilter(&band, simd_best()));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mixed_filters_at_awkward_sizes),
        cmocka_unit_test(paeth_on_every_triple),
        cmocka_unit_test(an_unknown_filter_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
