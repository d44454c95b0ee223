#include "codec/heic/ycbcr.h"

#include <math.h>
#include <string.h>

struct luma_shares {
    double red, blue;
};

static bool find_luma_shares(struct colour_coding coding, struct luma_shares *shares)
{
    enum { FROM_PRIMARIES = 12 };
    static const struct luma_shares bt601 = {0.299, 0.114}, bt709 = {0.2126, 0.0722},
                                    bt2020 = {0.2627, 0.0593};
    const struct luma_shares by_matrix[] = {
        [1] = bt709, [2] = bt601,          [4] = {0.30, 0.11}, [5] = bt601,
        [6] = bt601, [7] = {0.212, 0.087}, [9] = bt2020,       [10] = bt2020,
    };
    const struct luma_shares by_primaries[] = {
        [1] = bt709,
        [2] = bt709,
        [4] = {0.2990, 0.1146},
        [5] = {0.2220, 0.0713},
        [6] = {0.2124, 0.0866},
        [7] = {0.2124, 0.0866},
        [8] = {0.2536, 0.0681},
        [9] = bt2020,
        [11] = {0.2095, 0.0689},
        [12] = {0.2290, 0.0793},
        [22] = {0.2318, 0.0960},
    };
    *shares = (struct luma_shares){0};
    if (coding.matrix == FROM_PRIMARIES && (size_t)coding.primaries < COUNT_OF(by_primaries))
        *shares = by_primaries[coding.primaries];
    else if ((size_t)coding.matrix < COUNT_OF(by_matrix))
        *shares = by_matrix[coding.matrix];
    return shares->red > 0;
}

/* Its rows are red, green and blue, for luma from 0 to 1 and chroma from -0.5 to 0.5. */
static bool find_matrix(struct colour_coding coding, double matrix[static 3][3])
{
    enum { MATRIX_YCGCO = 8 };
    static const double identity[3][3] = {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}};
    static const double ycgco[3][3] = {{1, -1, 1}, {1, 1, 0}, {1, -1, -1}};
    if (coding.matrix == MATRIX_IDENTITY || coding.matrix == MATRIX_YCGCO) {
        memcpy(matrix, coding.matrix == MATRIX_IDENTITY ? identity : ycgco, sizeof identity);
        return true;
    }
    struct luma_shares shares;
    if (!find_luma_shares(coding, &shares))
        return false;
    const double red = 2 * (1 - shares.red), blue = 2 * (1 - shares.blue);
    const double green = 1 - shares.red - shares.blue;
    const double ycbcr[3][3] = {
        {1, 0, red}, {1, -blue * shares.blue / green, -red * shares.red / green}, {1, blue, 0}};
    memcpy(matrix, ycbcr, sizeof ycbcr);
    return true;
}

bool ycbcr_find_conversion(struct colour_coding coding, const int *bits, int white,
                           struct ycbcr_conversion *conversion)
{
    double matrix[3][3];
    if (!find_matrix(coding, matrix))
        return false;
    conversion->white = white;
    for (int p = 0; p < 3; p++) {
        /* At 8 bits, the limited range is 16 to 235 for luma, and 16 to 240 for chroma. */
        const bool chroma = p > 0 && coding.matrix != MATRIX_IDENTITY;
        const int more_bits = bits[p] - 8;
        conversion->tops[p] = (1 << bits[p]) - 1;
        conversion->zeros[p] = (chroma ? 128 : coding.full_range ? 0 : 16) << more_bits;
        const int range =
            coding.full_range ? conversion->tops[p] : (chroma ? 224 : 219) << more_bits;
        for (int c = 0; c < 3; c++)
            conversion->weights[c][p] =
                (int32_t)lround(matrix[c][p] * white / range * (1 << YCBCR_FRACTION_BITS));
    }
    return true;
}
