#include "cpu/float_rows.h"

#include "filter/arithmetic.h"

static inline void read_pixel(int *samples, const uint8_t *pixels, int x, int channels, int depth)
{
    for (int c = 0; c < channels; c++)
        samples[c] =
            depth == 8 ? pixels[x * channels + c] : ((const uint16_t *)pixels)[x * channels + c];
}

static inline void write_pixel(uint8_t *pixels, int x, const int *samples, int channels, int depth)
{
    for (int c = 0; c < channels; c++) {
        if (depth == 8)
            pixels[x * channels + c] = (uint8_t)samples[c];
        else
            ((uint16_t *)pixels)[x * channels + c] = (uint16_t)samples[c];
    }
}

static const struct levels plain_levels = {.alpha = ALPHA_STRAIGHT};

static inline void load_pixels(float *restrict values, const uint8_t *pixels, int count,
                               int channels, int depth, const struct levels *levels)
{
    for (int x = 0; x < count; x++, values += channels) {
        int samples[4];
        read_pixel(samples, pixels, x, channels, depth);
        load_pixel(values, samples, channels, levels);
    }
}

/* Plain levels treat every sample as a grey pixel, in a loop that compilers vectorise. */
static void load(float *values, const uint8_t *pixels, int count, const struct pass *pass)
{
    const int channels = pass->source.channels, depth = pass->source.depth;
    if (levels_are_plain(&pass->levels))
        load_pixels(values, pixels, count * channels, 1, depth, &plain_levels);
    else
        load_pixels(values, pixels, count, channels, depth, &pass->levels);
}

static inline void store_pixels(uint8_t *restrict pixels, const float *sums,
                                const uint8_t *originals, int count, int channels, int depth,
                                const struct levels *levels)
{
    for (int x = 0; x < count; x++, sums += channels) {
        int samples[4], original[4] = {0};
        if (originals)
            read_pixel(original, originals, x, channels, depth);
        store_pixel(samples, sums, original, channels, levels, (float)((1 << depth) - 1));
        write_pixel(pixels, x, samples, channels, depth);
    }
}

static void store(uint8_t *pixels, const float *sums, const uint8_t *originals, int count,
                  const struct pass *pass)
{
    const int channels = pass->source.channels, depth = pass->source.depth;
    if (levels_are_plain(&pass->levels))
        store_pixels(pixels, sums, NULL, count * channels, 1, depth, &plain_levels);
    else
        store_pixels(pixels, sums, originals, count, channels, depth, &pass->levels);
}

static void sum_row(float *sums, int length, const struct terms *terms, const float *weights,
                    enum sum_mode mode)
{
    for (int at = 0; at < length; at += ROW_GRAIN) {
        float chain[ROW_GRAIN] = {0};
        if (mode == SUM_CONTINUE)
            memcpy(chain, sums + at, sizeof chain);
        for (int t = 0; t < terms->count; t++)
            for (int i = 0; i < ROW_GRAIN; i++)
                chain[i] = fmaf(weights[t], terms->inputs[t][at + i], chain[i]);
        for (int i = 0; i < ROW_GRAIN; i++)
            sums[at + i] = mode == SUM_ADD ? sums[at + i] + chain[i] : chain[i];
    }
}

static void sum_terms(float *const *sums, int rows, int length, const struct terms *terms,
                      enum sum_mode mode)
{
    for (int r = 0; r < rows; r++)
        sum_row(sums[r], length, terms, terms->weights + r * terms->weight_stride, mode);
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

static void sum_chains(float *sums, const float *band, int channels, const struct chain *chains,
                       int count)
{
    const int pixel = channels * BAND_ROWS;
    const float *inputs[SUM_RUN];
    for (const struct chain *chain = chains; chain < chains + count; chain++) {
        for (int t = 0; t < chain->taps; t++)
            inputs[t] = band + (ptrdiff_t)(chain->start + t) * pixel;
        const struct terms terms = {.inputs = inputs, .count = chain->taps};
        sum_row(sums + (ptrdiff_t)chain->output * pixel, pixel, &terms, chain->weights,
                chain->first ? SUM_SET : SUM_ADD);
    }
}

const struct float_routines *float_routines(enum simd_level simd)
{
    static const struct float_routines plain = {
        .load = load,
        .store = store,
        .sum_terms = sum_terms,
        .rows_to_band = rows_to_band,
        .band_to_rows = band_to_rows,
        .sum_chains = sum_chains,
    };
    (void)simd;
    return &plain;
}
