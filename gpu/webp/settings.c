#include "gpu/webp/settings.h"

#include <math.h>

enum { LAST_INDEX = 127, STRONGEST_FILTER = 63 };

/* The quantiser's steps for each index (RFC 6386, 14.1). */
static const uint8_t dc_steps[LAST_INDEX + 1] = {
    4,   5,   6,   7,   8,   9,   10,  10,  11,  12,  13,  14,  15,  16,  17,  17,  18,  19,  20,
    20,  21,  21,  22,  22,  23,  23,  24,  25,  25,  26,  27,  28,  29,  30,  31,  32,  33,  34,
    35,  36,  37,  37,  38,  39,  40,  41,  42,  43,  44,  45,  46,  46,  47,  48,  49,  50,  51,
    52,  53,  54,  55,  56,  57,  58,  59,  60,  61,  62,  63,  64,  65,  66,  67,  68,  69,  70,
    71,  72,  73,  74,  75,  76,  76,  77,  78,  79,  80,  81,  82,  83,  84,  85,  86,  87,  88,
    89,  91,  93,  95,  96,  98,  100, 101, 102, 104, 106, 108, 110, 112, 114, 116, 118, 122, 124,
    126, 128, 130, 132, 134, 136, 138, 140, 143, 145, 148, 151, 154, 157};
static const uint16_t ac_steps[LAST_INDEX + 1] = {
    4,   5,   6,   7,   8,   9,   10,  11,  12,  13,  14,  15,  16,  17,  18,  19,  20,  21,  22,
    23,  24,  25,  26,  27,  28,  29,  30,  31,  32,  33,  34,  35,  36,  37,  38,  39,  40,  41,
    42,  43,  44,  45,  46,  47,  48,  49,  50,  51,  52,  53,  54,  55,  56,  57,  58,  60,  62,
    64,  66,  68,  70,  72,  74,  76,  78,  80,  82,  84,  86,  88,  90,  92,  94,  96,  98,  100,
    102, 104, 106, 108, 110, 112, 114, 116, 119, 122, 125, 128, 131, 134, 137, 140, 143, 146, 149,
    152, 155, 158, 161, 164, 167, 170, 173, 177, 181, 185, 189, 193, 197, 201, 205, 209, 213, 217,
    221, 225, 229, 234, 239, 245, 249, 254, 259, 264, 269, 274, 279, 284};

/* libwebp's curve, so that a quality means about the same on both back ends. */
static double index_for(int quality)
{
    const double fidelity = quality < 75 ? quality / 150.0 : quality / 50.0 - 1;
    return LAST_INDEX * (1 - cbrt(fidelity));
}

/* The offset that gives about `share`, under 1, of the step at this index. The first steps grow by
 * 1 from 4, and an offset has four bits. */
static int offset_for(int index, double share)
{
    const int offset = (int)lround((index + 4) * (share - 1));
    return MAX(offset, -MIN(index, 15));
}

/* `gain` is how much larger the transform's coefficients are than an orthonormal one's. The weights
 * are the bits that a squared error of 1 is worth, in the first coefficient and in the others. */
static struct vp8_quantiser quantiser(int dc, int ac, double gain, double dc_weight,
                                      double ac_weight)
{
    return (struct vp8_quantiser){
        .steps = {dc, ac},
        .per_step = {1.0F / (float)dc, 1.0F / (float)ac},
        .error_bits = {(float)(dc_weight * dc * dc / (gain * gain)),
                       (float)(ac_weight * ac * ac / (gain * gain))},
    };
}

/* The factors were tuned on photographs, sharp and blurred, on text and on gradients, to give about
 * libwebp's PSNR at each quality. Block means get finer steps and more weight: their errors show as
 * blocks and bands, and prediction spreads them. */
struct vp8_settings vp8_settings_for(int quality, bool smooth)
{
    const int index = MIN((int)(index_for(quality) * (smooth ? 0.8 : 1.17)), LAST_INDEX);
    const int for_dcs = offset_for(index, 0.6), for_chroma_dc = offset_for(index, 0.7);
    const int step = ac_steps[index];
    const double weight = 45.0 / (step * step);
    return (struct vp8_settings){
        .index = index,
        .offsets = {[OFFSET_DCS_DC] = for_dcs,
                    [OFFSET_DCS_AC] = for_dcs,
                    [OFFSET_CHROMA_DC] = for_chroma_dc},
        .filter_level = MIN(step / 3, STRONGEST_FILTER),
        /* The format derives these steps from the tables. */
        .luma = quantiser(dc_steps[index], step, 2, weight, weight),
        .dcs =
            quantiser(2 * dc_steps[index + for_dcs], MAX(ac_steps[index + for_dcs] * 155 / 100, 8),
                      4, 2.5 * weight, 2 * weight),
        .chroma =
            quantiser(MIN(dc_steps[index + for_chroma_dc], 132), step, 2, 3 * weight, 1.2 * weight),
    };
}
