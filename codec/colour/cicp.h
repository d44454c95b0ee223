/* The code points of ITU-T H.273, which PNG's cICP chunk and an nclx box hold. */
#pragma once

#include "core/base.h"

enum {
    CICP_UNSPECIFIED = 2,
    CICP_PRIMARIES_SRGB = 1,
    CICP_TRANSFER_SRGB = 13,
    CICP_TRANSFER_PQ = 16,
    CICP_TRANSFER_HLG = 18,
    CICP_RGB = 0, /* The third code point: the samples are not YCbCr. */
    CICP_FULL_RANGE = 1,
};

/* BT.709, BT.601 and BT.2020 define a camera's curve, not a screen's. Viewers show stills that
 * name it as they show sRGB. */
static inline bool cicp_is_video_transfer(int transfer)
{
    return transfer == 1 || transfer == 6 || transfer == 14 || transfer == 15;
}
