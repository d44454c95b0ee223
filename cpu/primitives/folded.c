#include "cpu/primitives/folded.h"

#include "filter/plan/arithmetic.h"

struct folded_kernel fold_kernel(const struct pass *pass, enum simd_level simd)
{
    const int radius = pass->footprint.width / 2;
    struct folded_kernel kernel = {.radius = radius, .channels = pass->source.channels};
    if (simd < SIMD_AVX2 || pass->source.depth != 8 || !levels_are_plain(&pass->levels) ||
        pass->footprint.width % 2 == 0 || radius > FOLDED_MAX_RADIUS)
        return kernel;

    const float *centre = pass->separable.x_weights + radius;
    int gain = 0;
    for (int d = 0; d <= radius; d++) {
        const float units = centre[d] * WHOLE_WEIGHT;
        if (centre[-d] != centre[d] || fabsf(units) > INT16_MAX || units != rintf(units))
            return kernel;
        kernel.weights[d] = (int16_t)units;
        gain += (d ? 2 : 1) * (int)fabsf(units);
    }
#ifdef __x86_64__
    kernel.sum_along = sum_folded_avx2;
#endif
    return gain <= WHOLE_WEIGHT ? kernel : (struct folded_kernel){0};
}
