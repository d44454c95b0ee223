/* What the two varying blurs share: reading strengths, and moving a pixel's values. */
#pragma once

#include "filter/plan/varying.h"
#include "gpu/primitives/pixels.cuh"
#include "gpu/primitives/primitive.h"

/* A value for each channel, padded so that they move in one access. */
template <typename Value, int C> struct alignas(sizeof(Value) * (C == 3 ? 4 : C)) channels_of {
    Value values[C];
};

/* (x, y) has been through border_index(). With no mask, the strength is `absent`. */
DEVICE_INLINE int strength_at(const image &mask, int x, int y, int absent)
{
    int strength[1] = {absent};
    if (mask.pixels)
        read_pixel<uint16_t>(strength, mask, x, y);
    return strength[0];
}

template <typename Sample, int C>
DEVICE_INLINE void store_means(const image &target, int x, int y, const float (&means)[C],
                               const levels &levels)
{
    int samples[C];
    const int no_original[C] = {};
    store_pixel(samples, means, no_original, C, &levels, TOP<Sample>);
    write_pixel<Sample>(target, x, y, samples);
}
