/* What a quality means to the device's VP8 encoder. */
#pragma once

#include "core/base.h"

C_API_BEGIN

/* Each pair is for a block's first coefficient, and for the others. */
struct vp8_quantiser {
    int steps[2];
    float per_step[2];
    float error_bits[2]; /* The bits that it is worth spending to avoid an error of one step. */
};

/* In the order of the frame's header. "DCs" is the block that a macroblock's 16 luma DCs make. */
enum { OFFSET_LUMA_DC, OFFSET_DCS_DC, OFFSET_DCS_AC, OFFSET_CHROMA_DC, OFFSET_CHROMA_AC, OFFSETS };

struct vp8_settings {
    int index, offsets[OFFSETS]; /* Into the format's tables of steps. */
    int filter_level;            /* Of the decoder's deblocking filter. */
    struct vp8_quantiser luma, dcs, chroma;
};

/* The quality is 1 to 100. A `smooth` picture is all gentle gradients. It gets finer steps, since
 * they would show there as bands, and it takes few bits anyway. */
struct vp8_settings vp8_settings_for(int quality, bool smooth);

C_API_END
