/* What the redact op leaves of a region: the means of 4 x 4 cells, which PRIMITIVE_CELL_MEANS takes
 * and BLEND_MOSAIC paints. The painter is given only the rounded means, so it cannot let anything
 * else through. Compiled as it stands for the host and the device. */
#pragma once

#include "filter/plan/arithmetic.h"

enum {
    MOSAIC_SIDE = 4,
    MOSAIC_CELLS = MOSAIC_SIDE * MOSAIC_SIDE,
    MOSAIC_LEAST_PIXELS = 4, /* Behind any mean. A box has at least this many. */
    MOSAIC_NO_BOX = UINT16_MAX,
};

/* Where cell `i` starts along a side of a box. A pixel belongs to the quarter that holds its
 * centre, so a side under 4 has empty cells. */
SHARED_INLINE int cell_start(int side, int i)
{
    return (i * side + 1) / MOSAIC_SIDE;
}

/* How many neighbouring cells along `side` share one mean: 1, 2 or 4. The mean of a cell of one
 * pixel would be that pixel, so cells are pooled until they are 2 x 2, or 4 long in a line. */
SHARED_INLINE int cells_pooled(int side, int other_side)
{
    const int least = other_side == 1 ? 4 : 2;
    return side >= 4 * least ? 1 : side >= 2 * least ? 2 : 4;
}

/* By row, column and channel. If there is alpha, each colour sample is multiplied by it. */
struct cell_sums {
    uint64_t of[MOSAIC_SIDE][MOSAIC_SIDE][4];
};

/* The samples of one cell's mean. Cells are numbered in reading order. */
SHARED_INLINE void cell_mean(int *samples, const struct cell_sums *sums, struct rect box, int cell,
                             int channels)
{
    const int across = cells_pooled(box.width, box.height);
    const int down = cells_pooled(box.height, box.width);
    const int left = cell % MOSAIC_SIDE / across * across, top = cell / MOSAIC_SIDE / down * down;
    uint64_t totals[4] = {0, 0, 0, 0};
    for (int j = top; j < top + down; j++)
        for (int i = left; i < left + across; i++)
            for (int c = 0; c < channels; c++)
                totals[c] += sums->of[j][i][c];
    const uint64_t pixels =
        (uint64_t)(cell_start(box.width, left + across) - cell_start(box.width, left)) *
        (uint64_t)(cell_start(box.height, top + down) - cell_start(box.height, top));
    for (int c = 0; c < channels; c++) {
        const bool premultiplied = channels % 2 == 0 && c < channels - 1;
        const uint64_t weight = premultiplied ? totals[channels - 1] : pixels;
        samples[c] = weight ? (int)((totals[c] + weight / 2) / weight) : 0;
    }
}

/* How much of each cell along one axis a pixel shows. They add up to 1. */
struct cell_weights {
    float of[MOSAIC_SIDE];
};

/* How far a pixel is past the start of cell `i`, from 0 to 1. If `smooth`, that rises over the two
 * cells that meet there, which makes the weights a quadratic B-spline. */
SHARED_INLINE float cell_entered(int offset, int side, int i, bool smooth)
{
    if (!smooth)
        return offset >= cell_start(side, i) ? 1.0F : 0.0F;
    float past = ((float)offset + 0.5F) * ((float)MOSAIC_SIDE / (float)side) - (float)i;
    past = past > -1 ? past : -1;
    past = past < 1 ? past : 1;
    return 0.5F + (past - 0.5F * past * fabsf(past));
}

/* `offset` is from the box's first pixel. Beyond the box, the outer cells continue. */
SHARED_INLINE struct cell_weights cell_weights_at(int offset, int side, bool smooth)
{
    const float first = cell_entered(offset, side, 1, smooth);
    const float second = cell_entered(offset, side, 2, smooth);
    const float third = cell_entered(offset, side, 3, smooth);
    const struct cell_weights weights = {{1 - first, first - second, second - third, third}};
    return weights;
}

/* The means, premultiplied, are blended along each row of cells, and those four then downwards. */
SHARED_INLINE float cells_blended(struct cell_weights weights, float a, float b, float c, float d)
{
    return (weights.of[0] * a + weights.of[1] * b) + (weights.of[2] * c + weights.of[3] * d);
}

/* Turns blended means into the source pixel for blend_replace(). That gives a wholly covered pixel
 * no trace of its base only if the levels are whole. */
SHARED_INLINE struct rgba mosaic_pixel(struct rgba blended, bool has_alpha, float top)
{
    const float factor = has_alpha ? unpremultiply_factor(blended.values[3]) : 1;
    for (int c = 0; c < 4; c++)
        blended.values[c] = (float)quantise(blended.values[c] * (c < 3 ? factor : 1), top);
    return blended;
}

/* Whether a region takes a pixel from the one that has it so far. The greater coverage wins, and
 * then the earlier box. A pixel starts with no coverage and MOSAIC_NO_BOX. */
SHARED_INLINE bool mosaic_takes(float coverage, int box, float held_coverage, int held_box)
{
    return (coverage > 0) &
           ((coverage > held_coverage) | ((coverage == held_coverage) & (box < held_box)));
}
