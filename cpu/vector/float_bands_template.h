/* float_rows.c's transposes, for a vector header of four lanes that is included first. */
#pragma once

#include "cpu/primitives/float_rows.h"
#include "cpu/vector/vector.h"

static void rows_to_band(float *band, float *const *rows, int length)
{
    for (int top = 0; top < BAND_ROWS; top += LANES) {
        const float *from[LANES];
        memcpy(from, rows + top, sizeof from);
        for (ptrdiff_t i = 0; i < length; i += LANES) {
            floats square[LANES];
            UNROLLED_FOR (r, LANES)
                square[r] = read_floats(from[r] + i);
            transpose(square);
            UNROLLED_FOR (k, LANES)
                write_floats(band + (i + k) * BAND_ROWS + top, square[k]);
        }
    }
}

static void band_to_rows(float *const *rows, const float *band, int length)
{
    for (int top = 0; top < BAND_ROWS; top += LANES) {
        float *to[LANES];
        memcpy(to, rows + top, sizeof to);
        for (ptrdiff_t i = 0; i < length; i += LANES) {
            floats square[LANES];
            UNROLLED_FOR (k, LANES)
                square[k] = read_floats(band + (i + k) * BAND_ROWS + top);
            transpose(square);
            UNROLLED_FOR (r, LANES)
                write_floats(to[r] + i, square[r]);
        }
    }
}
