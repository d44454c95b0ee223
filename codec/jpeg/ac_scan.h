/* One scan of a progressive JPEG's AC coefficients, as the host indexes it for the device. */
#pragma once

#include "core/base.h"

/* Set in a block's start if it lies in an end-of-band run, and so has no code of its own. */
#define JPEG_IN_RUN 0x80000000U

struct jpeg_ac_scan {
    uint8_t first, last; /* Its band, in zigzag order. */
    uint8_t shift;       /* The low bits that it leaves to later scans. */
    bool refines;
    /* Of an array with a uint32_t for each of the component's blocks, row by row: the bit of the
     * data at which that block's part of this scan starts. */
    size_t starts_offset;
    size_t codes_offset; /* Of its struct jpeg_codes. */
};

/* Bits `first` to `last`. */
SHARED_INLINE uint64_t jpeg_band_mask(uint32_t first, uint32_t last)
{
    return ~UINT64_C(0) << first & ~UINT64_C(0) >> (63 - last);
}
