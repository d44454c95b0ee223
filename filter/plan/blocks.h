/* The geometry and arithmetic of a block mean, for both back ends. */
#pragma once

#include "filter/plan/arithmetic.h"

/* The whole blocks that `window` touches, clipped to the image. */
SHARED_INLINE struct rect blocks_around(struct rect window, int block, struct shape shape)
{
    const int x = window.x - window.x % block, y = window.y - window.y % block;
    const struct rect blocks = {x, y, (int)round_up(window.x + window.width - x, block),
                                (int)round_up(window.y + window.height - y, block)};
    return rect_overlap(blocks, shape_rect(shape));
}

/* The pixel for `count` pixels with these sums of load_whole(). */
SHARED_INLINE void block_mean_pixel(int *samples, const uint64_t *sums, int count, int channels,
                                    const struct levels *levels, int depth)
{
    const float colour_scale = whole_mean_scale(count, whole_unit(levels, depth));
    float means[4];
    for (int c = 0; c < channels; c++) {
        const bool is_alpha = channels % 2 == 0 && c == channels - 1;
        means[c] = whole_mean(sums[c], is_alpha ? whole_mean_scale(count, 1) : colour_scale);
    }
    const int no_original[4] = {0, 0, 0, 0}; /* A block mean neither keeps alpha nor sharpens. */
    store_pixel(samples, means, no_original, channels, levels, (float)((1 << depth) - 1));
}
