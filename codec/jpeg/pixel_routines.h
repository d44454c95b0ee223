/* The inner loops of codec/jpeg/pixels.h, in the integer arithmetic of libjpeg's default decode. */
#pragma once

#include "codec/jpeg/guard.h"
#include "core/base.h"

/* A routine may read and write this many bytes past the end of a row of samples or of sums. */
enum { JPEG_ROW_SLACK = 128 };

/* What one row of pixels is made from. */
struct jpeg_sample_rows {
    const uint8_t *luma;
    /* Cb and Cr: the nearest row, and the next nearest. They are the same unless the chroma has
     * half the height. */
    const uint8_t *near[2], *far[2];
    bool half_width, half_height;
    int reach; /* To the next nearest sample: 1; or 0 to repeat each one, and not interpolate. */
    int16_t *sums[2]; /* Scratch: a row of chroma each, which may also be written at index -1. */
};

struct jpeg_pixel_routines {
    /* Dequantises and transforms `count` blocks into 8 rows of samples. False if a value is so far
     * beyond any real picture's that libjpeg would overflow, and so give other samples. */
    bool (*inverse_dct)(uint8_t *samples, size_t pitch, JBLOCKROW blocks, size_t count,
                        const UINT16 *quantisers);
    /* Upsamples the chroma, and writes exactly `width` RGB pixels. */
    void (*paint_row)(uint8_t *pixels, const struct jpeg_sample_rows *rows, size_t width);
};

extern const struct jpeg_pixel_routines jpeg_pixel_routines_avx2, jpeg_pixel_routines_avx512;
