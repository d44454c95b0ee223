/* The inner loops of the box mean, on rows of integer sums. box_rows.c defines each routine, and
 * every SIMD level gives the same bits.
 *
 * Sums are uint32_t if a whole box's stays below 2^31, and uint64_t if `wide`. A routine
 * may read and write a row of sums or of floats up to BOX_OVERRUN elements past its end. */
#pragma once

#include "core/simd.h"
#include "filter/plan/plan.h"

enum { BOX_OVERRUN = 8 };

/* The sums of the box as it moves along a row, and what turns each into its mean. */
struct box_window {
    uint64_t sums[4];
    uint64_t greatest; /* The largest value that a sum can have. */
    float scales[4];
    int channels;
};

/* A series of pixels among the column sums, `step` sums apart. The step may be zero or negative. */
struct column_walk {
    const void *sums;
    ptrdiff_t step;
};

struct box_routines {
    /* For `count` pixels, adds load_whole() of `entering` `times` over, and takes away that of
     * `leaving`. Reads up to IMAGE_TAIL_BYTES past both. */
    void (*update_columns)(void *sums, const uint8_t *entering, int times, const uint8_t *leaving,
                           int count, const struct pass *pass, bool wide);
    /* Adds pixel x of the column sums times[x] over, for each x below `count`. */
    void (*fill_window)(struct box_window *window, const void *sums, const uint32_t *times,
                        int count, bool wide);
    /* `count` times: adds an entering column, writes one pixel's means, and subtracts a leaving
     * column. */
    void (*slide_window)(struct box_window *window, float *means, struct column_walk entering,
                         struct column_walk leaving, int count, bool wide);
};

const struct box_routines *box_routines(enum simd_level simd);

extern const struct box_routines box_routines_avx2;
