/* The arithmetic on one pixel that plan.h names, compiled as it stands for the host and for the
 * device. Vector code restates it, and must give the same bits. Both compilers run with
 * contraction off, so each operation rounds exactly where it is written.
 *
 * fmaf() is used only where it is worth much time, since a processor without it must emulate it. */
#pragma once

#include <math.h>
#include <string.h>

#include "filter/plan/plan.h"

/* Where index `i` of an axis of `size` reads, at any distance; -1 where it reads zero. */
SHARED_INLINE int border_index(int i, int size, enum border border)
{
    if (i >= 0 && i < size)
        return i;
    if (border == BORDER_ZERO)
        return -1;
    if (border == BORDER_CLAMP || size == 1)
        return i < 0 ? 0 : size - 1;
    const int period = border == BORDER_WRAP ? size : 2 * size - (border == BORDER_MIRROR ? 2 : 0);
    const int phase = (i % period + period) % period;
    return phase < size ? phase : period - phase - (border == BORDER_REFLECT);
}

SHARED_INLINE uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SHARED_INLINE float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Clamps to 0..top and rounds, ties to even. */
SHARED_INLINE int quantise(float value, float top)
{
    value = value > 0 ? value : 0;
    value = value < top ? value : top;
#if defined __x86_64__ && !defined __CUDA_ARCH__
    /* SSE2 cannot vectorise rintf(). Adding 2^23 rounds alike, and leaves the integer in the low
     * bits. */
    return (int)(bits_of_float(value + 0x1p23F) & 0xffff);
#else
    return (int)rintf(value);
#endif
}

/* Whether loading is a cast and storing is quantise() for each sample, whatever its channel. */
SHARED_INLINE bool levels_are_plain(const struct levels *levels)
{
    return levels->alpha == ALPHA_STRAIGHT && !levels->from_linear && !levels->absolute &&
           levels->offset == 0 && !levels->sharpen;
}

/* The value of a colour sample. The value of an alpha sample is the sample. */
SHARED_INLINE float load_colour(const struct levels *levels, int sample, int alpha)
{
    const float value = levels->to_linear ? levels->to_linear[sample] : (float)sample;
    return levels->alpha == ALPHA_PREMULTIPLY ? value * (float)alpha : value;
}

SHARED_INLINE void load_pixel(float *values, const int *samples, int channels,
                              const struct levels *levels)
{
    for (int c = 0; c < channels; c++) {
        const bool is_alpha = channels % 2 == 0 && c == channels - 1;
        values[c] =
            is_alpha ? (float)samples[c] : load_colour(levels, samples[c], samples[channels - 1]);
    }
}

/* Converts linear light to an sRGB level by interpolating in `from_linear`. The table is indexed by
 * the square root of light, in which the curve is nearly straight, so a short one is accurate to 16
 * bits. */
SHARED_INLINE float level_of_light(const float *from_linear, float light, float top)
{
    light = light > 0 ? light : 0;
    const float position = sqrtf((light < top ? light : top) / top) * (float)FROM_LINEAR_STEPS;
    const int k = (int)position;
    return from_linear[k] + (position - (float)k) * (from_linear[k + 1] - from_linear[k]);
}

SHARED_INLINE float apply_offset(const struct levels *levels, float value)
{
    return (levels->absolute ? fabsf(value) : value) + levels->offset;
}

SHARED_INLINE float apply_sharpen(const struct levels *levels, float original, float blurred)
{
    const float detail = original - blurred, excess = fabsf(detail) - levels->threshold;
    return original + levels->amount * copysignf(excess > 0 ? excess : 0, detail);
}

/* The factor that undoes premultiplication. Where alpha sums to 0, the colour comes out black. */
SHARED_INLINE float unpremultiply_factor(float alpha_sum)
{
    return alpha_sum > 1e-6F ? 1.0F / alpha_sum : 0;
}

/* Turns one pixel's sums into samples. `original` is the source pixel under the anchor, read only
 * for ALPHA_KEEP and for sharpening. */
SHARED_INLINE void store_pixel(int *samples, const float *sums, const int *original, int channels,
                               const struct levels *levels, float top)
{
    const int last = channels - 1, colours = channels % 2 ? channels : last;
    const float factor = levels->alpha == ALPHA_PREMULTIPLY ? unpremultiply_factor(sums[last]) : 1;
    for (int c = 0; c < colours; c++) {
        float value = levels->sharpen ? apply_sharpen(levels, (float)original[c], sums[c])
                                      : apply_offset(levels, sums[c] * factor);
        if (levels->from_linear)
            value = level_of_light(levels->from_linear, value, top);
        samples[c] = quantise(value, top);
    }
    if (colours == channels)
        return;
    if (levels->alpha == ALPHA_KEEP)
        samples[last] = original[last];
    else if (levels->alpha == ALPHA_STRAIGHT)
        samples[last] = quantise(apply_offset(levels, sums[last]), top);
    else
        samples[last] = quantise(sums[last], top);
}

/* Whether a separable pass's sums along x are just the source values. */
SHARED_INLINE bool copies_rows(const struct pass *pass)
{
    return pass->footprint.width == 1 && pass->separable.x_weights[0] == 1;
}

/* How many of load_whole()'s units make one level of colour. */
SHARED_INLINE float whole_unit(const struct levels *levels, int depth)
{
    return levels->to_linear ? (float)(1 << (24 - depth)) : 1;
}

/* load_colour() as an exact integer below 2^40, so that 2001 x 2001 of them fit in 64 bits. An
 * alpha sample is summed as it is. */
SHARED_INLINE uint64_t load_whole(const struct levels *levels, int sample, int alpha, int depth)
{
    const uint32_t value = levels->to_linear
                               ? (uint32_t)(levels->to_linear[sample] * whole_unit(levels, depth))
                               : (uint32_t)sample;
    return levels->alpha == ALPHA_PREMULTIPLY ? (uint64_t)value * (uint32_t)alpha : value;
}

/* `unit` is whole_unit() for colour and 1 for alpha. */
SHARED_INLINE float whole_mean_scale(int count, float unit)
{
    return 1.0F / ((float)count * unit);
}

/* The sum that store_pixel() takes. */
SHARED_INLINE float whole_mean(uint64_t sum, float scale)
{
    return (float)sum * scale;
}

/* whole_mean()'s scale for channel c of a flat sparse pass. */
SHARED_INLINE float flat_scale(const struct pass *pass, int c)
{
    const bool is_alpha = c == shape_colours(pass->source);
    return pass->sparse.flat_weight /
           (is_alpha ? 1 : whole_unit(&pass->levels, pass->source.depth));
}

/* Whether a flat sparse pass needs 64-bit sums. Otherwise they stay below 2^31. */
SHARED_INLINE bool flat_sums_are_wide(const struct pass *pass)
{
    const int top = shape_top(pass->source), area = pass->footprint.width * pass->footprint.height;
    return pass->levels.to_linear ||
           load_whole(&pass->levels, top, top, pass->source.depth) * (uint64_t)area > INT32_MAX;
}

/* How many of whole_dense_value()'s units make one level. */
SHARED_INLINE float whole_dense_unit(const struct levels *levels)
{
    return levels->to_linear ? 256 : 1;
}

/* A value from load_pixel() as an integer below 2^16. Only linear light is rounded. */
SHARED_INLINE int whole_dense_value(float value, float unit)
{
    return (int)rintf(value * unit);
}

/* How many bytes those integers fill. A whole dense pass may have two at most. */
SHARED_INLINE int whole_dense_value_bytes(const struct pass *pass)
{
    return pass->source.depth / 8 + (pass->levels.alpha == ALPHA_PREMULTIPLY) +
           (pass->levels.to_linear != NULL);
}

/* The host's and the device's exp2f() differ in their last bits, so the bilateral filter's weights
 * come from polynomials. The quartic's coefficient of x^i gives 2^x from -0.5 to 0.5. The cubic is
 * in proportion to 2^x from 1 to 2, which lets it do without two of its terms. */
#define LEAST_EXPONENT (-60.0F)
#define EXP2_QUARTIC(i)         \
    ((i) == 0   ? 0.999999261F  \
     : (i) == 1 ? 0.693121815F  \
     : (i) == 2 ? 0.240247448F  \
     : (i) == 3 ? 0.0559178599F \
                : 0.00957010191F)
#define EXP2_CUBIC(x) (((x) * (x) + 6.10396049F) * (x) + 6.00375345F)

/* 2^x for x <= 0, with a relative error under 4e-6. */
SHARED_INLINE float precise_weight(float x)
{
    x = x > LEAST_EXPONENT ? x : LEAST_EXPONENT;
    /* Adding 1.5 x 2^23 rounds x to a whole number and leaves it in the low bits. */
    const float shifted = x + 0x1.8p23F, fraction = x - (shifted - 0x1.8p23F);
    float power = EXP2_QUARTIC(4);
    for (int i = 3; i >= 0; i--)
        power = fmaf(power, fraction, EXP2_QUARTIC(i));
    return float_of_bits(bits_of_float(power) + (bits_of_float(shifted) << 23));
}

/* A constant times 2^x for x <= 0, with a relative error under 1.3e-4, which is ample at 8 bits. It
 * is cut to 16 significant bits, so that its product with an 8-bit difference is exact. */
SHARED_INLINE float short_weight(float x)
{
    x = x > LEAST_EXPONENT ? x : LEAST_EXPONENT;
    const float shifted = 0x1p23F - x, rest = x - (0x1p23F - 1.5F - shifted);
    const float power = EXP2_CUBIC(rest);
    return float_of_bits((bits_of_float(power) - (bits_of_float(shifted) << 23)) & ~0xffU);
}

/* Starts at zero. Summing differences from the centre keeps the sums small, and so precise. */
struct bilateral_sums {
    float weight, differences[3];
};

/* At 8 bits each product here is exact, so a multiply and an add may stand in for fmaf(). */
SHARED_INLINE void bilateral_add(struct bilateral_sums *sums, const float *neighbour,
                                 const float *centre, int colours, float distance_term,
                                 float range_scale, int depth)
{
    float differences[3], squared = distance_term;
    for (int c = 0; c < colours; c++) {
        differences[c] = neighbour[c] - centre[c];
        squared = fmaf(differences[c], differences[c], squared);
    }
    const float exponent = squared * range_scale;
    const float weight = depth == 8 ? short_weight(exponent) : precise_weight(exponent);
    sums->weight += weight;
    for (int c = 0; c < colours; c++)
        sums->differences[c] = fmaf(weight, differences[c], sums->differences[c]);
}

SHARED_INLINE int bilateral_level(const struct bilateral_sums *sums, const float *centre, int c,
                                  float top)
{
    return quantise(centre[c] + sums->differences[c] / sums->weight, top);
}

/* The Sobel sums are whole numbers below 2^18, so their order does not matter. */
SHARED_INLINE int gradient_level(float sobel_x, float sobel_y, float top)
{
    return quantise(sqrtf(sobel_x * sobel_x + sobel_y * sobel_y) * 0.25F, top);
}

/* Target channel c, from the curves' values for a pixel's `colours` samples. */
SHARED_INLINE float colour_map_sum(const struct colour_map *map, const float *values, int colours,
                                   int c)
{
    float sum = map->matrix[c][0] * values[0];
    for (int i = 1; i < colours; i++)
        sum += map->matrix[c][i] * values[i];
    return sum;
}

SHARED_INLINE int depth_convert(int sample, int to_depth)
{
    return to_depth == 16 ? sample * 257 : (sample + 128) / 257;
}

SHARED_INLINE int flatten_level(int colour, int alpha, int background)
{
    return (colour * alpha + background * (255 - alpha) + 127) / 255;
}
