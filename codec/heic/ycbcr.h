/* How a HEIC's planes become red, green and blue, in the helper and on the device alike. The
 * arithmetic is in integers, and each chroma sample serves all the pixels that it covers. So a tile
 * does not depend on its neighbours, and any decoder of the same planes gives the same pixels. */
#pragma once

#include "core/base.h"

C_API_BEGIN

/* How the planes stand for red, green and blue, as code points of ITU-T H.273. */
struct colour_coding {
    int matrix, primaries;
    int full_range; /* Not a bool, since blurd receives this struct from the helper. */
};
enum { MATRIX_IDENTITY = 0 }; /* The planes are green, blue and red. */

/* Sums reach a little over twice the top 16-bit level, so this many fraction bits fit in 32. */
enum { YCBCR_FRACTION_BITS = 13 };

/* Red, green and blue are each a sum of the planes' samples, less their zeros, times a weight. */
struct ycbcr_conversion {
    int32_t weights[3][3], zeros[3], tops[3];
    int32_t white;
};

/* For planes of 8 to 16 `bits`, and a result whose top level is `white`. False if the matrix is
 * unknown. */
bool ycbcr_find_conversion(struct colour_coding coding, const int *bits, int white,
                           struct ycbcr_conversion *conversion);

/* The column or row of the sample that serves a pixel. `shift` is 1 along a subsampled axis. */
SHARED_INLINE int ycbcr_sample_for(int pixel, int shift)
{
    return pixel >> shift;
}

/* Replaces a pixel's three samples with its red, green and blue. */
SHARED_INLINE void ycbcr_convert(const struct ycbcr_conversion *conversion, int32_t *pixel)
{
    int32_t samples[3];
    for (int p = 0; p < 3; p++)
        samples[p] = MIN(pixel[p], conversion->tops[p]) - conversion->zeros[p];
    for (int c = 0; c < 3; c++) {
        int32_t sum = 1 << (YCBCR_FRACTION_BITS - 1);
        for (int p = 0; p < 3; p++)
            sum += conversion->weights[c][p] * samples[p];
        pixel[c] = MIN(MAX(sum, 0) >> YCBCR_FRACTION_BITS, conversion->white);
    }
}

C_API_END
