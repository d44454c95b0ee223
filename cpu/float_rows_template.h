/* float_rows.c's load, store and sums for one vector width. The file that includes this defines
 * LANES, the types `floats` and `ints` as vectors of that many, and these operations on them:
 *
 *   splat, multiply_add, lesser, greater, square_root, round_to_ints
 *   gather(table, indices)
 *   permute_quads(values, indices)  moves values within each group of four
 *   widen(pixels, depth)            LANES samples
 *   narrow(pixels, levels, depth)   four vectors of samples, negative ones as zero */
#pragma once

#include "cpu/float_rows.h"
#include "cpu/vectorised.h"
#include "filter/arithmetic.h"

/* Twelve chains at once keep two multiply-add units busy, and leave AVX2 registers for operands. */
enum { CHAINS = 12 };

static inline floats read_floats(const float *from)
{
    floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

static inline void write_floats(float *to, floats values)
{
    memcpy(to, &values, sizeof values);
}

static inline floats to_floats(ints values)
{
    return __builtin_convertvector(values, floats);
}

static inline floats choose(ints mask, floats yes, floats no)
{
    return (floats)((mask & (ints)yes) | (~mask & (ints)no));
}

static inline floats magnitude(floats values)
{
    return (floats)((ints)values & INT32_MAX);
}

/* A vector holds whole pixels if they have alpha, so its place is the same in each. */
struct alpha_lanes {
    ints is_alpha; /* A mask. */
    ints of_pixel; /* For permute_quads(). */
};

static inline struct alpha_lanes alpha_lanes(int channels)
{
    static const int32_t counting[16] = {0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3};
    ints place;
    memcpy(&place, counting, sizeof place);
    const ints of_pixel = place | (channels - 1);
    return (struct alpha_lanes){(place == of_pixel) & (channels % 2 ? 0 : -1), of_pixel};
}

SPECIALISED void load_samples(float *values, const uint8_t *pixels, int count, int channels,
                              int depth, const float *to_linear, bool premultiply)
{
    const struct alpha_lanes alpha = alpha_lanes(channels);
    for (ptrdiff_t grain = 0; grain < (ptrdiff_t)count * channels; grain += ROW_GRAIN) {
#pragma GCC unroll 12
        for (ptrdiff_t v = 0; v < ROW_GRAIN / LANES; v++) {
            const ptrdiff_t at = grain + v * LANES;
            const ints samples = widen(pixels + at * (depth / 8), depth);
            const floats plain = to_floats(samples);
            floats colours = to_linear ? gather(to_linear, samples) : plain;
            if (premultiply)
                colours *= permute_quads(plain, alpha.of_pixel);
            write_floats(values + at,
                         to_linear || premultiply ? choose(alpha.is_alpha, plain, colours) : plain);
        }
    }
}

SPECIALISED void load_at_depth(float *values, const uint8_t *pixels, int count,
                               const struct pass *pass, int depth)
{
    const int channels = pass->source.channels;
    const bool premultiply = pass->levels.alpha == ALPHA_PREMULTIPLY;
    if (pass->levels.to_linear)
        load_samples(values, pixels, count, channels, depth, pass->levels.to_linear, premultiply);
    else if (premultiply)
        load_samples(values, pixels, count, channels, depth, NULL, true);
    else
        load_samples(values, pixels, count, channels, depth, NULL, false);
}

static void load(float *values, const uint8_t *pixels, int count, const struct pass *pass)
{
    if (pass->source.depth == 8)
        load_at_depth(values, pixels, count, pass, 8);
    else
        load_at_depth(values, pixels, count, pass, 16);
}

static inline floats levels_of_light(const float *from_linear, floats light, float top)
{
    light = lesser(greater(light, splat(0)), splat(top));
    const floats position = square_root(light / top) * (float)FROM_LINEAR_STEPS;
    const ints k = __builtin_convertvector(position, ints);
    const floats below = gather(from_linear, k);
    return multiply_add(position - to_floats(k), gather(from_linear + 1, k) - below, below);
}

static inline floats sharpened(const struct levels *levels, floats original, floats blurred)
{
    const floats detail = original - blurred;
    const floats excess = greater(magnitude(detail) - levels->threshold, splat(0));
    const floats signed_excess = (floats)((ints)excess | ((ints)detail & INT32_MIN));
    return multiply_add(splat(levels->amount), signed_excess, original);
}

static inline floats with_offset(const struct levels *levels, floats values)
{
    return (levels->absolute ? magnitude(values) : values) + levels->offset;
}

/* store_pixel() for the vector at sample `at`, but for the clamping at zero. */
SPECIALISED ints finish(const float *all_sums, const uint8_t *originals, ptrdiff_t at, int depth,
                        const struct levels *levels, struct alpha_lanes alpha, bool plain)
{
    const float top = (float)((1 << depth) - 1);
    const floats sums = read_floats(all_sums + at);
    if (plain)
        return round_to_ints(lesser(sums, splat(top)));

    const floats original =
        originals ? to_floats(widen(originals + at * (depth / 8), depth)) : sums;
    floats colours = sums;
    if (levels->alpha == ALPHA_PREMULTIPLY) {
        const floats alphas = permute_quads(sums, alpha.of_pixel);
        colours *= choose(alphas > 1e-6F, 1.0F / alphas, splat(0));
    }
    colours = levels->sharpen ? sharpened(levels, original, sums) : with_offset(levels, colours);
    if (levels->from_linear)
        colours = levels_of_light(levels->from_linear, colours, top);
    const floats alphas = levels->alpha == ALPHA_KEEP       ? original
                          : levels->alpha == ALPHA_STRAIGHT ? with_offset(levels, sums)
                                                            : sums;
    return round_to_ints(lesser(choose(alpha.is_alpha, alphas, colours), splat(top)));
}

SPECIALISED void store_samples(uint8_t *pixels, const float *sums, const uint8_t *originals,
                               int count, int channels, int depth, struct levels levels, bool plain)
{
    enum { STEP = 4 * LANES };
    const struct alpha_lanes alpha = alpha_lanes(channels);
    const ptrdiff_t length = (ptrdiff_t)count * channels, bytes = depth / 8;
    ptrdiff_t at = 0;
    for (; at + STEP <= length; at += STEP) {
        ints samples[4];
#pragma GCC unroll 12
        for (ptrdiff_t v = 0; v < 4; v++)
            samples[v] = finish(sums, originals, at + v * LANES, depth, &levels, alpha, plain);
        narrow(pixels + at * bytes, samples, depth);
    }
    if (at < length) {
        ints samples[4] = {0};
        uint8_t tail[STEP * sizeof(uint16_t)];
        for (ptrdiff_t v = 0; at + v * LANES < length; v++)
            samples[v] = finish(sums, originals, at + v * LANES, depth, &levels, alpha, plain);
        narrow(tail, samples, depth);
        memcpy(pixels + at * bytes, tail, (size_t)((length - at) * bytes));
    }
}

SPECIALISED void store_at_depth(uint8_t *pixels, const float *sums, const uint8_t *originals,
                                int count, const struct pass *pass, int depth)
{
    const struct levels *levels = &pass->levels, premultiplied = {.alpha = ALPHA_PREMULTIPLY};
    const int channels = pass->source.channels;
    if (levels_are_plain(levels))
        store_samples(pixels, sums, NULL, count, channels, depth, *levels, true);
    else if (levels->alpha == ALPHA_PREMULTIPLY && !levels->from_linear && !levels->absolute &&
             levels->offset == 0)
        store_samples(pixels, sums, NULL, count, channels, depth, premultiplied, false);
    else
        store_samples(pixels, sums, originals, count, channels, depth, *levels, false);
}

static void store(uint8_t *pixels, const float *sums, const uint8_t *originals, int count,
                  const struct pass *pass)
{
    if (pass->source.depth == 8)
        store_at_depth(pixels, sums, originals, count, pass, 8);
    else
        store_at_depth(pixels, sums, originals, count, pass, 16);
}

/* `rows` by `vectors` chains, from sample `at`. */
SPECIALISED void sum_block(float *const *sums, ptrdiff_t rows, ptrdiff_t vectors, ptrdiff_t at,
                           const struct terms *terms, enum sum_mode mode)
{
    floats chains[CHAINS];
#pragma GCC unroll 12
    for (ptrdiff_t i = 0; i < rows * vectors; i++)
        chains[i] = mode == SUM_CONTINUE ? read_floats(sums[i / vectors] + at + i % vectors * LANES)
                                         : splat(0);
    ptrdiff_t t = 0;
    do {
        const float *input = terms->inputs[t] + at;
#pragma GCC unroll 12
        for (ptrdiff_t k = 0; k < rows * vectors; k++) {
            /* Whichever operands are fewer stay in registers, and the others pass through one. */
            const ptrdiff_t r = rows < vectors ? k % rows : k / vectors;
            const ptrdiff_t v = rows < vectors ? k / rows : k % vectors;
            chains[r * vectors + v] = multiply_add(splat(terms->weights[r * terms->weight_stride + t]),
                                     read_floats(input + v * LANES), chains[r * vectors + v]);
        }
    } while (++t < terms->count);
#pragma GCC unroll 12
    for (ptrdiff_t i = 0; i < rows * vectors; i++) {
        float *to = sums[i / vectors] + at + i % vectors * LANES;
        write_floats(to, mode == SUM_ADD ? read_floats(to) + chains[i] : chains[i]);
    }
}

SPECIALISED void sum_rows(float *const *row_sums, ptrdiff_t rows, ptrdiff_t length,
                          struct terms terms, enum sum_mode mode)
{
    float *sums[SUM_ROWS];
#pragma GCC unroll 12
    for (ptrdiff_t r = 0; r < rows; r++)
        sums[r] = row_sums[r];
    const ptrdiff_t vectors = CHAINS / rows;
    ptrdiff_t at = 0;
    for (; at + vectors * LANES <= length; at += vectors * LANES)
        sum_block(sums, rows, vectors, at, &terms, mode);
    for (; rows == 1 && at + 4 * LANES <= length; at += 4 * LANES)
        sum_block(sums, rows, 4, at, &terms, mode);
    for (; at + 2 * LANES <= length; at += 2 * LANES)
        sum_block(sums, rows, 2, at, &terms, mode);
    if (at < length)
        sum_block(sums, rows, 1, at, &terms, mode);
}

SPECIALISED void sum_in_mode(float *const *sums, int rows, int length, const struct terms *terms,
                             enum sum_mode mode)
{
    if (rows == 1)
        sum_rows(sums, 1, length, *terms, mode);
    else if (rows == 2)
        sum_rows(sums, 2, length, *terms, mode);
    else if (rows == 3)
        sum_rows(sums, 3, length, *terms, mode);
    else
        sum_rows(sums, 4, length, *terms, mode);
}

static void sum_terms(float *const *sums, int rows, int length, const struct terms *terms,
                      enum sum_mode mode)
{
    length = (int)round_up((size_t)length, ROW_GRAIN);
    if (mode == SUM_SET)
        sum_in_mode(sums, rows, length, terms, SUM_SET);
    else if (mode == SUM_ADD)
        sum_in_mode(sums, rows, length, terms, SUM_ADD);
    else
        sum_in_mode(sums, rows, length, terms, SUM_CONTINUE);
}

SPECIALISED void sum_band(float *sums, const float *band, ptrdiff_t channels,
                          const struct chain *chains, int count)
{
    const ptrdiff_t pixel = channels * BAND_ROWS, vectors = pixel / LANES;
    for (const struct chain *next = chains; next < chains + count; next++) {
        const struct chain chain = *next;
        const float *input = band + chain.start * pixel;
        float *to = sums + chain.output * pixel;
        floats totals[4 * BAND_ROWS / LANES];
#pragma GCC unroll 12
        for (ptrdiff_t v = 0; v < vectors; v++)
            totals[v] = splat(0);
        for (int t = 0; t < chain.taps; t++, input += pixel)
#pragma GCC unroll 12
            for (ptrdiff_t v = 0; v < vectors; v++)
                totals[v] = multiply_add(splat(chain.weights[t]), read_floats(input + v * LANES),
                                         totals[v]);
#pragma GCC unroll 12
        for (ptrdiff_t v = 0; v < vectors; v++)
            write_floats(to + v * LANES,
                         chain.first ? totals[v] : read_floats(to + v * LANES) + totals[v]);
    }
}

static void sum_chains(float *sums, const float *band, int channels, const struct chain *chains,
                       int count)
{
    if (channels == 1)
        sum_band(sums, band, 1, chains, count);
    else if (channels == 2)
        sum_band(sums, band, 2, chains, count);
    else if (channels == 3)
        sum_band(sums, band, 3, chains, count);
    else
        sum_band(sums, band, 4, chains, count);
}
