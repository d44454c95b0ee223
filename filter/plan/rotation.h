/* The arithmetic of PRIMITIVE_ROTATE, compiled as it stands for the host and the device. */
#pragma once

#include "filter/plan/arithmetic.h"
#include "filter/plan/pixel_vector.h"

/* A position on one axis of the source: `share` of the way from pixel `index` to the next. */
struct rotated_place {
    int index;
    float share;
};

/* Integers place a pixel exactly, where floats would be up to 1/256 of a pixel out. */
SHARED_INLINE int64_t rotation_position(const struct rotated_grid *rotation, enum axis axis, int x,
                                        int y)
{
    return rotation->origin[axis] + x * rotation->per_x[axis] + y * rotation->per_y[axis];
}

SHARED_INLINE struct rotated_place rotation_place(int64_t position)
{
    const struct rotated_place place = {(int32_t)((uint64_t)position >> 32),
                                        (float)(int)((uint32_t)position >> 8) * 0x1p-24F};
    return place;
}

/* The source pixels that a tile of the target reads, before the border rule. */
SHARED_INLINE struct rect rotation_reach(const struct rotated_grid *rotation, struct rect tile)
{
    int first[2], count[2];
    for (int axis = AXIS_X; axis <= AXIS_Y; axis++) {
        const int64_t corner = rotation_position(rotation, (enum axis)axis, tile.x, tile.y);
        const int64_t across = (tile.width - 1) * rotation->per_x[axis];
        const int64_t down = (tile.height - 1) * rotation->per_y[axis];
        first[axis] = rotation_place(corner + MIN(across, 0) + MIN(down, 0)).index - 1;
        count[axis] =
            rotation_place(corner + MAX(across, 0) + MAX(down, 0)).index + 3 - first[axis];
    }
    const struct rect reach = {first[AXIS_X], first[AXIS_Y], count[AXIS_X], count[AXIS_Y]};
    return reach;
}

/* How much of a pixel at this place lies within the picture, along one axis. */
SHARED_INLINE float rotation_cover(struct rotated_place place, int size)
{
    const float first = (unsigned)place.index < (unsigned)size ? 1.0F : 0.0F;
    const float next = (unsigned)(place.index + 1) < (unsigned)size ? 1.0F : 0.0F;
    return first + place.share * (next - first);
}

/* Catmull-Rom's weights for the pixels from index - 1 to index + 2. */
SHARED_INLINE void cubic_weights(float weights[4], float share)
{
    const float rest = 1 - share, dip = -0.5F * share * rest;
    weights[0] = dip * rest;
    weights[3] = dip * share;
    weights[1] = rest + dip * (3 * share - 2);
    weights[2] = share + dip * (3 * rest - 2);
}

/* Each of the four rows is summed first, and then those sums are. */
SHARED_INLINE pixel_floats cubic_sum(const pixel_floats values[4], const float weights[4])
{
    return (values[0] * weights[0] + values[1] * weights[1]) +
           (values[2] * weights[2] + values[3] * weights[3]);
}

/* The sums that store_pixel() takes, with the target's channels. `channels` is the source's. Where
 * `cover` is 0 they are all 0 instead. */
SHARED_INLINE pixel_floats rotation_fade(pixel_floats sums, float cover, int channels, float top)
{
    if (channels % 2 == 0)
        return sums * cover;
    sums[channels] = top * cover;
    return sums;
}
