/* box_rows.h's slide_window() for 32-bit sums, in the 128-bit vectors of any instruction set.
 *
 * The window depends on its previous position, so it moves a pixel at a time, with a channel in
 * each of four lanes. Lanes past the last channel compute on the next pixel's data, and the next
 * store overwrites their results. */
#pragma once

#include "cpu/primitives/box_rows.h"

/* Vectors that need no more alignment than their elements, and may alias them. */
#define PIXEL_VECTOR __attribute__((vector_size(16), aligned(4), may_alias))
typedef uint32_t pixel_sums PIXEL_VECTOR;
typedef int32_t pixel_ints PIXEL_VECTOR;
typedef float pixel_floats PIXEL_VECTOR;

static inline void slide_narrow(struct box_window *window, float *means,
                                struct column_walk entering, struct column_walk leaving, int count)
{
    const ptrdiff_t channels = window->channels;
    const pixel_floats scales = *(const pixel_floats *)window->scales;
    const uint32_t *in = entering.sums, *out = leaving.sums;
    pixel_sums sums = {0};
    for (int c = 0; c < 4; c++)
        sums[c] = (uint32_t)window->sums[c];
    for (ptrdiff_t x = 0; x < count; x++) {
        sums += *(const pixel_sums *)(in + x * entering.step);
        *(pixel_floats *)(means + x * channels) =
            __builtin_convertvector((pixel_ints)sums, pixel_floats) * scales;
        sums -= *(const pixel_sums *)(out + x * leaving.step);
    }
    for (int c = 0; c < 4; c++)
        window->sums[c] = sums[c];
}
