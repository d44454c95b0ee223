/* float_rows.c's sum_bilateral() at the width of the vector header that is included first. */
#pragma once

#include "cpu/primitives/float_rows.h"
#include "cpu/vector/vector.h"
#include "filter/plan/arithmetic.h"

typedef uint32_t float_bits __attribute__((vector_size(sizeof(floats))));

static inline floats precise_weights(floats x)
{
    x = greater(x, splat(LEAST_EXPONENT));
    const floats shifted = x + 0x1.8p23F, fraction = x - (shifted - 0x1.8p23F);
    floats power = splat(EXP2_QUARTIC(4));
    UNROLLED_FOR (i, 4)
        power = multiply_add(power, fraction, splat(EXP2_QUARTIC(3 - i)));
    return (floats)((float_bits)power + ((float_bits)shifted << 23));
}

static inline floats short_weights(floats x)
{
    x = greater(x, splat(LEAST_EXPONENT));
    const floats shifted = 0x1p23F - x, rest = x - (0x1p23F - 1.5F - shifted);
    const floats power = EXP2_CUBIC(rest);
    return (floats)(((float_bits)power - ((float_bits)shifted << 23)) & ~0xffU);
}

SPECIALISED floats add_product(floats a, floats b, floats sum, int depth)
{
    /* NOLINTNEXTLINE(bugprone-branch-clone): the two differ only in SSE2. */
    return depth == 8 ? add_exact_product(a, b, sum) : multiply_add(a, b, sum);
}

/* bilateral_add() for a vector of pixels. sums[colours] is the weight. */
SPECIALISED void add_neighbours(floats *sums, const float *neighbours, const float *centres,
                                ptrdiff_t pitch, float distance_term, float range_scale,
                                int colours, int depth)
{
    floats differences[3], squared = splat(distance_term);
    UNROLLED_FOR (c, colours) {
        differences[c] = read_floats(neighbours + c * pitch) - read_floats(centres + c * pitch);
        squared = add_product(differences[c], differences[c], squared, depth);
    }
    const floats exponent = squared * range_scale;
    const floats weight = depth == 8 ? short_weights(exponent) : precise_weights(exponent);
    sums[colours] += weight;
    UNROLLED_FOR (c, colours)
        sums[c] = add_product(weight, differences[c], sums[c], depth);
}

SPECIALISED void sum_footprints(struct bilateral_row *row, const float *corner, ptrdiff_t pitch,
                                int width, const struct pass *pass, int colours, int depth)
{
    const struct footprint footprint = pass->footprint;
    const float *centres = corner - footprint.top * (colours * pitch) - footprint.left;
    for (ptrdiff_t x = 0; x < width; x += LANES) {
        floats sums[4] = {0};
        const float *distance_term = pass->bilateral.distance_terms;
        for (ptrdiff_t j = 0; j < footprint.height; j++)
            for (ptrdiff_t i = 0; i < footprint.width; i++)
                add_neighbours(sums, corner + j * colours * pitch + i + x, centres + x, pitch,
                               *distance_term++, pass->bilateral.range_scale, colours, depth);
        write_floats(row->weight + x, sums[colours]);
        UNROLLED_FOR (c, colours)
            write_floats(row->differences[c] + x, sums[c]);
    }
}

static void sum_bilateral(struct bilateral_row *row, const float *corner, ptrdiff_t pitch,
                          int width, const struct pass *pass)
{
    if (shape_colours(pass->source) == 1)
        WITH_DEPTH(pass->source, sum_footprints, row, corner, pitch, width, pass, 1);
    else
        WITH_DEPTH(pass->source, sum_footprints, row, corner, pitch, width, pass, 3);
}
