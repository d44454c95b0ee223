/* A decoded tile, before its colours are converted. */
#pragma once

#include "codec/heic/ycbcr.h"

struct plane {
    const uint8_t *samples; /* NULL if the tile has no such plane. */
    size_t stride;
    int width, height;
    int bits;             /* 8; or 9 to 16, in the low bits of a uint16_t. */
    int x_shift, y_shift; /* 1 where it has a sample for every second pixel. */
};

struct planes {
    struct plane colours[3]; /* Y, Cb and Cr. Grey has only the first. */
    struct plane alpha;      /* Usually absent: HEVC's alpha is a tile of its own. */
    struct colour_coding coding;
};
