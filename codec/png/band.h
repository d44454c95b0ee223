/* Some rows of a PNG that are unfiltered together. */
#pragma once

#include "codec/png/filter.h"

enum {
    PNG_UNFILTER_ROWS = 30, /* With the row above, these fit a vector of 32 lanes, or two of 16. */
    PNG_UNFILTER_OVERRUN = 16, /* Rows are read and written up to a multiple of this. */
};

struct png_band {
    const uint8_t *filtered; /* For each row, its filter's number and then `row_bytes`. */
    const uint8_t *above;    /* The finished row before the first; zeros at the top. */
    uint8_t *out;
    size_t out_stride, row_bytes;
    int rows;        /* 1 to PNG_UNFILTER_ROWS. */
    int pixel_bytes; /* 1 to 8. */
};

/* Only for png_unfilter() to call. */
void png_unfilter_avx2(const struct png_band *band);

static inline const uint8_t *png_band_row(const struct png_band *band, int y)
{
    return band->filtered + (size_t)y * (1 + band->row_bytes);
}
