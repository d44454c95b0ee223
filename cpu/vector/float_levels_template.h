/* float_rows.c's load() and store() at the width of the vector header that is included first. */
#pragma once

#include "cpu/primitives/float_rows.h"
#include "cpu/vector/vector.h"
#include "filter/plan/arithmetic.h"

SPECIALISED void load_samples(float *values, const uint8_t *pixels, int count, int channels,
                              int depth, const float *to_linear, bool premultiply)
{
    const struct alpha_lanes alpha = alpha_lanes(channels);
    for (ptrdiff_t grain = 0; grain < (ptrdiff_t)count * channels; grain += ROW_GRAIN) {
        UNROLLED_FOR (v, ROW_GRAIN / LANES) {
            const ptrdiff_t at = grain + v * LANES;
            const ints samples = widen(pixels + at * (depth / 8), depth);
            const floats plain = to_floats(samples);
            floats colours = to_linear ? look_up(to_linear, pixels, at, depth) : plain;
            if (premultiply)
                colours *= spread_alpha(plain, alpha.of_pixel);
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
    floats below, above;
    gather_pairs(&below, &above, from_linear, k);
    return below + (position - to_floats(k)) * (above - below);
}

static inline floats sharpened(const struct levels *levels, floats original, floats blurred)
{
    const floats detail = original - blurred;
    const floats excess = greater(magnitude(detail) - levels->threshold, splat(0));
    const floats signed_excess = (floats)((ints)excess | ((ints)detail & INT32_MIN));
    return original + levels->amount * signed_excess;
}

static inline floats with_offset(const struct levels *levels, floats values)
{
    return (levels->absolute ? magnitude(values) : values) + levels->offset;
}

/* store_pixel() for the vector at sample `at`, except that clamping at zero is left to narrow(). */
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
        const floats alphas = spread_alpha(sums, alpha.of_pixel);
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
        UNROLLED_FOR (v, 4)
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
    const int channels = pass->target.channels;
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
    if (pass->target.depth == 8)
        store_at_depth(pixels, sums, originals, count, pass, 8);
    else
        store_at_depth(pixels, sums, originals, count, pass, 16);
}
