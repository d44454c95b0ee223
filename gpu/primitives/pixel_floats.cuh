/* Moving single pixels between an image and the vectors of filter/plan/pixel_vector.h. */
#pragma once

#include "filter/plan/pixel_vector.h"
#include "gpu/primitives/pixels.cuh"

/* load_pixel() of (x, y), which has been through border_index(). Spare elements are 0. */
template <typename Sample, int C>
DEVICE_INLINE pixel_floats load_floats(const image &source, int x, int y, const levels &levels)
{
    int samples[C];
    read_pixel<Sample>(samples, source, x, y);
    pixel_floats values = {};
    load_pixel(values.items, samples, C, &levels);
    return values;
}

/* store_pixel() of a mean, for levels that do not read the original. */
template <typename Sample, int C>
DEVICE_INLINE void store_floats(const image &target, int x, int y, pixel_floats sums, levels levels)
{
    /* Said again, so that the compiler drops what a mean never uses. */
    levels.sharpen = levels.absolute = false;
    levels.alpha =
        C % 2 == 0 && levels.alpha == ALPHA_PREMULTIPLY ? ALPHA_PREMULTIPLY : ALPHA_STRAIGHT;
    const int original[C] = {};
    int samples[C];
    store_pixel(samples, sums.items, original, C, &levels, TOP<Sample>);
    write_pixel<Sample>(target, x, y, samples);
}
