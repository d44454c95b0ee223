/* The two blurs whose size changes from pixel to pixel. The functions are compiled as they stand
 * for the host and the device, as arithmetic.h is.
 *
 * The pass's mask, if it has one, holds each pixel's *strength*: see strength_of_coverage(). It has
 * the target's size and 16 bits. A target pixel of strength 0 may be left out. */
#pragma once

#include "filter/plan/arithmetic.h"

/* PRIMITIVE_VARYING_GAUSSIAN: a target pixel is the Gaussian-weighted mean of the 13 x 13 source
 * pixels nearest to its position. Each column of those is a chain, from the top, of
 * gaussian_weight() along y. The columns are then multiplied by the weights along x and added, from
 * the left, and the sum is multiplied by gaussian_normaliser().
 *
 * A picture of depth VALUE_DEPTH holds floats: what load_pixel() gives and store_pixel() takes. */
enum { GAUSSIAN_RADIUS = 6, GAUSSIAN_TAPS = 2 * GAUSSIAN_RADIUS + 1, VALUE_DEPTH = 32 };

#define POSITION_UNIT 0x1p32

/* The source pixel that is nearest to target pixel `i`. */
SHARED_INLINE int gaussian_nearest(const struct varying_axis *axis, int i)
{
    return (int)((axis->origin + i * axis->step + (1LL << 31)) >> 32);
}

/* How far beyond that one it lies, from -0.5 to 0.5. */
SHARED_INLINE float gaussian_offset(const struct varying_axis *axis, int i)
{
    return (float)(int32_t)(uint32_t)(axis->origin + i * axis->step) * 0x1p-32F;
}

/* The source pixels that a part of the target reads, before the border rule. */
SHARED_INLINE struct rect gaussian_reach(const struct varying_gaussian *gaussian, struct rect part)
{
    const int x = gaussian_nearest(&gaussian->x, part.x);
    const int y = gaussian_nearest(&gaussian->y, part.y);
    const struct rect reach = {
        x - GAUSSIAN_RADIUS, y - GAUSSIAN_RADIUS,
        gaussian_nearest(&gaussian->x, part.x + part.width - 1) - x + GAUSSIAN_TAPS,
        gaussian_nearest(&gaussian->y, part.y + part.height - 1) - y + GAUSSIAN_TAPS};
    return reach;
}

/* The most source pixels that `length` target pixels read along an axis. */
SHARED_INLINE int gaussian_most_read(const struct varying_axis *axis, int length)
{
    return (int)((length - 1) * axis->step >> 32) + 1 + GAUSSIAN_TAPS;
}

SHARED_INLINE bool gaussian_takes(const struct varying_gaussian *gaussian, int strength)
{
    return strength >= gaussian->least && strength <= gaussian->most;
}

/* log2 of the weight at a distance of one source pixel. */
SHARED_INLINE float gaussian_falloff(const struct varying_axis *axis, int strength)
{
    const float coverage = coverage_of_strength(strength);
    const float variance = coverage * coverage * axis->variance_gain + axis->variance_base;
    return -0.72134752F / (variance > 0.01F ? variance : 0.01F);
}

/* Not normalised. */
SHARED_INLINE float gaussian_weight(const struct varying_axis *axis, int tap, float offset,
                                    float falloff)
{
    const float distance = (float)(tap - GAUSSIAN_RADIUS) - offset;
    const float exponent = distance * distance * falloff, weight = short_weight(exponent);
    return exponent > axis->cut ? weight : 0;
}

/* From the weights of each axis, added in order. */
SHARED_INLINE float gaussian_normaliser(float total_x, float total_y)
{
    return 1 / (total_x * total_y);
}

/* PRIMITIVE_VARYING_DISK: the means over the shapes of two neighbouring whole radii, blended.
 *
 * A shape's sum is that of its chords, each converted to float, from the top. A chord's is the
 * exact sum of disk_whole(), which is at most 2^DISK_VALUE_BITS, so it is below 2^31 and is the
 * difference of two 32-bit prefix sums even if those wrap. Each shape's sum is multiplied by
 * disk_share(), the two are added, and the result is divided by the channel's unit. */
enum { DISK_MAX_RADIUS = 63, DISK_VALUE_BITS = 24 };

/* The radius of a pixel, at least 1. */
SHARED_INLINE float disk_radius(const struct varying_disk *disk, int strength)
{
    const float radius = (float)disk->radius * coverage_of_strength(strength);
    return radius > 1 ? radius : 1;
}

/* The weight, for a pixel of this radius, of each source pixel in the shape of a whole one. */
SHARED_INLINE float disk_share(const struct varying_disk *disk, float radius, int whole)
{
    const float share = 1 - fabsf(radius - (float)whole);
    return share > 0 ? share * disk->inverse_areas[whole] : 0;
}

/* The chords of a shape, indexed by their offset along y, from -whole to whole. */
SHARED_INLINE const struct chord *disk_chords(const struct varying_disk *disk, int whole)
{
    return disk->chords + (ptrdiff_t)whole * (whole + 1);
}

/* What multiplies a source pixel's colour. It rises from 1 at a luminance of 80%. */
SHARED_INLINE float highlight_gain(const struct varying_disk *disk, const int *samples,
                                   int channels, int strength, float top)
{
    const float luminance = channels < 3 ? (float)samples[0]
                                         : 0.213F * (float)samples[0] + 0.715F * (float)samples[1] +
                                               0.072F * (float)samples[2];
    const float excess = luminance * (5 / top) - 4, nearness = CLAMP(excess, 0.0F, 1.0F);
    return 1 + disk->highlights * coverage_of_strength(strength) * (nearness * nearness);
}

/* How many of disk_whole()'s units make one of load_pixel()'s. */
SHARED_INLINE float disk_unit(const struct varying_disk *disk, int c, int channels)
{
    return channels % 2 == 0 && c == channels - 1 ? disk->alpha_unit : disk->colour_unit;
}

/* Channel c's value from load_pixel(), brightened, as an integer. */
SHARED_INLINE uint32_t disk_whole(const struct varying_disk *disk, float value, float gain, int c,
                                  int channels)
{
    const float bright = channels % 2 == 0 && c == channels - 1 ? value : value * gain;
    return (uint32_t)(int32_t)(bright * disk_unit(disk, c, channels) + 0.5F);
}
