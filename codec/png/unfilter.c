#include "codec/png/unfilter.h"

#include "codec/png/unfilter_diagonal.h"

/* As everywhere in PNG: a is the byte to the left, b the one above, and c the one above a. */
static inline int predict(enum png_filter filter, int a, int b, int c)
{
    switch (filter) {
    case PNG_SUB:
        return a;
    case PNG_UP:
        return b;
    case PNG_AVERAGE:
        return (a + b) / 2;
    case PNG_PAETH: {
        /* The nearest to a + b - c, in a form that needs no branch: the greater of a and b if c is
         * at most a third of the way up from the lesser, and the reverse; otherwise c. */
        const int low = MIN(a, b), high = MAX(a, b), mark = 3 * c - a - b;
        const int low_or_c = mark >= high ? low : c;
        return mark <= low ? high : low_or_c;
    }
    default:
        return 0;
    }
}

static inline void unfilter_row(enum png_filter filter, uint8_t *restrict out, const uint8_t *in,
                                const uint8_t *above, size_t size, size_t step)
{
    for (size_t i = 0; i < step; i++)
        out[i] = (uint8_t)(in[i] + predict(filter, 0, above[i], 0));
    for (size_t i = step; i < size; i++)
        out[i] = (uint8_t)(in[i] + predict(filter, out[i - step], above[i], above[i - step]));
}

static void unfilter_plain(const struct png_band *band)
{
    const size_t size = band->row_bytes, step = (size_t)band->pixel_bytes;
    const uint8_t *above = band->above;
    for (int y = 0; y < band->rows; y++) {
        const uint8_t *in = png_band_row(band, y) + 1;
        uint8_t *out = band->out + (size_t)y * band->out_stride;
        /* A constant filter gives each call a loop of its own. */
        if (in[-1] == PNG_PAETH)
            unfilter_row(PNG_PAETH, out, in, above, size, step);
        else if (in[-1] == PNG_AVERAGE)
            unfilter_row(PNG_AVERAGE, out, in, above, size, step);
        else if (in[-1] == PNG_UP)
            unfilter_row(PNG_UP, out, in, above, size, step);
        else if (in[-1] == PNG_SUB)
            unfilter_row(PNG_SUB, out, in, above, size, step);
        else
            unfilter_row(PNG_NONE, out, in, above, size, step);
        above = out;
    }
}

bool png_unfilter(const struct png_band *band, enum simd_level level)
{
    for (int y = 0; y < band->rows; y++)
        if (*png_band_row(band, y) > PNG_PAETH)
            return false;
#ifdef __x86_64__
    if (level >= SIMD_AVX2) {
        png_unfilter_avx2(band);
        return true;
    }
#endif
    (level >= SIMD_BASELINE ? unfilter_in_vectors : unfilter_plain)(band);
    return true;
}
