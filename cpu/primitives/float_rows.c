#include "cpu/primitives/float_rows.h"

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
    const struct shape shape = pass->source;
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

static void sum_terms(float *const *sums, int rows, int length, const struct terms *terms,
                      enum sum_mode mode)
{
    for (int r = 0; r < rows; r++)
        sum_row(sums[r], length, terms, terms->weights + r * terms->weight_stride, mode);
}

static void sum_along(float *sums, int length, const struct terms *terms, int channels)
{
    (void)channels;
    sum_row(sums, length, terms, terms->weights, SUM_SET);
}

static void sum_down(float *const *sums, int length, const struct terms *terms, enum sum_mode mode)
{
    for (int r = 0; r < SUM_ROWS; r++) {
        const struct terms row = {.inputs = terms->inputs + r, .count = terms->count};
        sum_row(sums[r], length, &row, terms->weights, mode);
    }
}

static void sum_stacks(float *const *sums, int length, const struct stack_chain *chain,
                       enum sum_mode mode)
{
    const float *inputs[SUM_RUN];
    float weights[SUM_RUN];
    for (int r = 0; r < SUM_ROWS; r++) {
        struct terms terms = {.inputs = inputs};
        for (const struct stack *stack = chain->stacks; stack < chain->stacks + chain->count;
             stack++) {
            for (int t = 0; t < stack->count; t++, terms.count++) {
                const float *row = chain->rows[r + stack->j + t];
                inputs[terms.count] = row + (ptrdiff_t)stack->i * chain->channels;
                weights[terms.count] = stack->weights[t];
            }
        }
        sum_row(sums[r], length, &terms, weights, mode);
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
        .sum_along = sum_along,
        .sum_down = sum_down,
        .sum_stacks = sum_stacks,
        .rows_to_band = rows_to_band,
        .band_to_rows = band_to_rows,
        .sum_chains = sum_chains,
    };
#ifdef __x86_64__
    if (simd >= SIMD_AVX2)
        return simd == SIMD_AVX2 ? &float_routines_avx2 : &float_routines_avx512;
#endif
    (void)simd;
    return &plain;
}
