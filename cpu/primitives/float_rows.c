#include "cpu/primitives/float_rows.h"

#include "cpu/primitives/row_by_row.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

static const struct levels plain_levels = {.alpha = ALPHA_STRAIGHT};

SPECIALISED void load_pixels(float *restrict values, const uint8_t *pixels, int count,
                             struct levels levels, int channels, int depth)
{
    for (ptrdiff_t at = 0; at < (ptrdiff_t)count * channels; at += channels) {
        int samples[4];
        for (int c = 0; c < channels; c++)
            samples[c] = read_sample(pixels, at + c, depth);
        load_pixel(values + at, samples, channels, &levels);
    }
}

/* Plain levels treat every sample as a grey pixel, in a loop that compilers vectorise. */
static void load(float *values, const uint8_t *pixels, int count, const struct pass *pass)
{
    const struct shape shape = pass->source;
    if (levels_are_plain(&pass->levels))
        WITH_DEPTH(shape, load_pixels, values, pixels, count * shape.channels, plain_levels, 1);
    else
        WITH_LAYOUT(shape, load_pixels, values, pixels, count, pass->levels);
}

SPECIALISED void store_pixels(uint8_t *restrict pixels, const float *sums, const uint8_t *originals,
                              int count, struct levels levels, int channels, int depth)
{
    for (ptrdiff_t at = 0; at < (ptrdiff_t)count * channels; at += channels) {
        int samples[4], original[4] = {0};
        for (int c = 0; c < channels && originals; c++)
            original[c] = read_sample(originals, at + c, depth);
        store_pixel(samples, sums + at, original, channels, &levels, (float)((1 << depth) - 1));
        for (int c = 0; c < channels; c++)
            write_sample(pixels, at + c, samples[c], depth);
    }
}

static void store(uint8_t *pixels, const float *sums, const uint8_t *originals, int count,
                  const struct pass *pass)
{
    const struct shape shape = pass->target;
    if (levels_are_plain(&pass->levels))
        WITH_DEPTH(shape, store_pixels, pixels, sums, NULL, count * shape.channels, plain_levels,
                   1);
    else
        WITH_LAYOUT(shape, store_pixels, pixels, sums, originals, count, pass->levels);
}

static void sum_row(float *sums, int length, const struct terms *terms, const float *weights,
                    enum sum_mode mode)
{
    for (int at = 0; at < length; at += ROW_GRAIN) {
        float chain[ROW_GRAIN] = {0};
        if (mode == SUM_CONTINUE)
            memcpy(chain, sums + at, sizeof chain);
        for (int t = 0; t < terms->count; t++)
#pragma GCC unroll 4 /* Unrolled in full, it is not always vectorised. */
            for (int i = 0; i < ROW_GRAIN; i++)
                chain[i] = fmaf(weights[t], terms->inputs[t][at + i], chain[i]);
        for (int i = 0; i < ROW_GRAIN && mode == SUM_ADD; i++)
            chain[i] += sums[at + i];
        memcpy(sums + at, chain, sizeof chain);
    }
}

static void rows_to_band(float *band, float *const *rows, int length)
{
    for (int i = 0; i < length; i++)
        for (int r = 0; r < BAND_ROWS; r++)
            *band++ = rows[r][i];
}

static void band_to_rows(float *const *rows, const float *band, int length)
{
    for (int i = 0; i < length; i++)
        for (int r = 0; r < BAND_ROWS; r++)
            rows[r][i] = *band++;
}

static void sum_bilateral(struct bilateral_row *row, const float *corner, ptrdiff_t pitch,
                          int width, const struct pass *pass)
{
    const struct footprint *footprint = &pass->footprint;
    const int colours = shape_colours(pass->source);
    const ptrdiff_t down = colours * pitch, to_centre = -footprint->top * down - footprint->left;
    for (int x = 0; x < width; x++, corner++) {
        struct bilateral_sums sums = {0};
        for (int k = 0; k < footprint->width * footprint->height; k++) {
            const ptrdiff_t to_entry = k / footprint->width * down + k % footprint->width;
            float neighbour[3], centre[3];
            for (int c = 0; c < colours; c++) {
                neighbour[c] = corner[to_entry + c * pitch];
                centre[c] = corner[to_centre + c * pitch];
            }
            bilateral_add(&sums, neighbour, centre, colours, pass->bilateral.distance_terms[k],
                          pass->bilateral.range_scale, pass->source.depth);
        }
        row->weight[x] = sums.weight;
        for (int c = 0; c < colours; c++)
            row->differences[c][x] = sums.differences[c];
    }
}

static const struct float_routines plain = {
    .load = load,
    .store = store,
    SUMS_BY_ROW,
    .rows_to_band = rows_to_band,
    .band_to_rows = band_to_rows,
    .sum_bilateral = sum_bilateral,
};

const struct float_routines *float_routines(enum simd_level simd)
{
    static const struct float_routines *const levels[] = {
        [SIMD_NONE] = &plain,
#if defined __x86_64__
        [SIMD_BASELINE] = &float_routines_sse2,
        [SIMD_AVX2] = &float_routines_avx2,
        [SIMD_AVX512] = &float_routines_avx512,
#elif defined __aarch64__
        [SIMD_BASELINE] = &float_routines_neon,
#endif
    };
    return levels[simd];
}

const struct float_routines *source_routines(enum simd_level simd, const struct pass *pass)
{
    const struct float_routines *routines = float_routines(simd);
    return pass->exact_products && routines->for_exact_products ? routines->for_exact_products
                                                                : routines;
}
