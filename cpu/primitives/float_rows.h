/* The inner loops of the primitives that sum in floats. A row holds interleaved samples, like an
 * image's. A *chain* is a series of fused multiply-adds in a fixed order: see filter/plan/plan.h.
 * float_rows.c defines each routine, and every SIMD level gives the same bits. */
#pragma once

#include "core/simd.h"
#include "filter/plan/plan.h"

enum {
    /* A routine may read and write a row of floats up to the next multiple of this. */
    ROW_GRAIN = 16,
    /* sum_along() may go this many floats further still. */
    ROW_SLACK = 96,
    /* Rows are summed fastest when their length is a multiple of this. */
    ROW_BLOCK = 192,
    /* The most rows of sums that sum_terms() makes from one reading of its inputs. */
    SUM_ROWS = 4,
    /* Transposed rows go in bands of this many, so that a vector runs down a column. */
    BAND_ROWS = 16,
};

/* Term t of row r is inputs[t] times weights[r * weight_stride + t]. */
struct terms {
    const float *const *inputs;
    int count; /* At least 1. */
    const float *weights;
    ptrdiff_t weight_stride;
};

/* The same for SUM_ROWS rows, with inputs of 8-bit samples and a weight stride of `count`. */
struct byte_terms {
    const uint8_t *const *inputs;
    int count;
    const float *weights;
};

enum sum_mode {
    SUM_SET,      /* The sums become a new chain. */
    SUM_ADD,      /* A new chain is added, row by row, so several rows may be the same buffer. */
    SUM_CONTINUE, /* The sums are a chain so far, and the terms extend it. */
};

/* One chain of a resampled output: `taps` inputs from `start`. */
struct chain {
    const float *weights;
    int start, taps, output;
    bool first, last; /* Of its output's chains. */
};

/* One chain of a sparse pass. Target row r reads footprint entry (i, j) from pixel i on of
 * rows[r + j]. */
struct stack_chain {
    const struct stack *stacks;
    int count;
    const void *const *rows;
    int channels;
};

enum { BILATERAL_WIDTH = 64 };

/* struct bilateral_sums, for a row of pixels. */
struct bilateral_row {
    float weight[BILATERAL_WIDTH], differences[3][BILATERAL_WIDTH];
};

struct float_routines {
    /* load_pixel() of `count` source pixels. Reads up to IMAGE_TAIL_BYTES past them. */
    void (*load)(float *values, const uint8_t *pixels, int count, const struct pass *pass);
    /* store_pixel() of exactly `count` pixels. `originals` is NULL if the levels do not read it. */
    void (*store)(uint8_t *pixels, const float *sums, const uint8_t *originals, int count,
                  const struct pass *pass);
    /* One chain for each of `length` samples in each of `rows` rows. */
    void (*sum_terms)(float *const *sums, int rows, int length, const struct terms *terms,
                      enum sum_mode mode);
    /* sum_terms() that sets SUM_ROWS rows. NULL where it would be no quicker than load() first. */
    void (*sum_bytes)(float *const *sums, int length, const struct byte_terms *terms);
    /* sum_terms() that sets one row, where input t is input 0 moved on by t pixels. */
    void (*sum_along)(float *sums, int length, const struct terms *terms, int channels);
    /* sum_terms() for SUM_ROWS rows with the same weights, row r taking inputs from r on. It needs
     * at least SUM_ROWS terms, and cannot continue chains. */
    void (*sum_down)(float *const *sums, int length, const struct terms *terms, enum sum_mode mode);
    /* One chain for each of `length` samples in each of SUM_ROWS rows. It cannot continue chains.
     */
    void (*sum_stacks)(float *const *sums, int length, const struct stack_chain *chain,
                       enum sum_mode mode);
    /* Sample i of row r is band[i * BAND_ROWS + r]. A band, too, is rounded up to ROW_GRAIN. */
    void (*rows_to_band)(float *band, float *const *rows, int length);
    void (*band_to_rows)(float *const *rows, const float *band, int length);
    /* Runs chains along a band, in order. Their starts and outputs count pixels of the bands. */
    void (*sum_chains)(float *sums, const float *band, int channels, const struct chain *chains,
                       int count);
    /* bilateral_add() over the footprints of `width` pixels, the first of which starts at `corner`.
     * Each source row is a row of floats for each colour, and all those are `pitch` apart. */
    void (*sum_bilateral)(struct bilateral_row *row, const float *corner, ptrdiff_t pitch,
                          int width, const struct pass *pass);
    /* If not NULL, quicker routines that are right only where no product rounds. */
    const struct float_routines *for_exact_products;
};

const struct float_routines *float_routines(enum simd_level simd);

/* The routines for the sums that read the pass's source itself, rather than earlier sums. */
const struct float_routines *source_routines(enum simd_level simd, const struct pass *pass);

extern const struct float_routines float_routines_neon, float_routines_sse2, float_routines_avx2,
    float_routines_avx512;

/* The AVX-512 table shares this. */
void band_to_rows_avx2(float *const *rows, const float *band, int length);

/* Floats from one row of `length` to the next: an odd number of cache lines, which spreads a
 * column over the cache's sets. */
static inline size_t row_pitch(int length)
{
    return round_up((size_t)length, ROW_GRAIN) | ROW_GRAIN;
}
