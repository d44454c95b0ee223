/* Each byte depends on the pixel to its left, so one row gives a vector only a pixel's worth of
 * work. Here every lane is a different row instead. Each row trails the one above it by a block of
 * 16 bytes, so what it needs from above was finished a step ago, one lane over:
 *
 *     lane 0   the row above   . . . [block n    ]
 *     lane 1   first row       . . [block n - 1]
 *     lane 2   second row      . [block n - 2]
 *
 * A step transposes one block of each row into 16 vectors, runs through them, and transposes them
 * back. Bit masks give each lane its own filter. The byte to the left is simply the vector
 * `pixel_bytes` earlier, so one routine serves every pixel size.
 *
 * unfilter.c and unfilter_avx2.c each compile this for their own processor. */
#pragma once

#include "codec/png/band.h"
#include "codec/png/predict.h"

enum {
    LANES = VECTOR_BYTES,
    BLOCK = PNG_UNFILTER_OVERRUN,
    MOST_PIXEL_BYTES = 8,
    RUN_BYTES = 512, /* How far the lanes go before aim() sets their pointers again. */
    PREFETCH_BYTES = 128,
};

struct diagonal {
    /* Bit masks of the lanes that use the byte to the left (a), above (b) and above a (c). Paeth
     * predicts a from (a, 0, 0) and b from (0, b, 0), so it also does None, Sub and Up. */
    byte_vector uses_a, uses_b, uses_c, averages;
    /* This step's bytes and those above them, each after the last pixel of the step before. */
    byte_vector done[MOST_PIXEL_BYTES + BLOCK], above[MOST_PIXEL_BYTES + BLOCK];
};

/* Where each lane's block is, less a common offset. */
struct blocks {
    const uint8_t *in[LANES];
    uint8_t *out[LANES];
};

/* Transposes each 16x16 bytes, in four perfect shuffles. */
VECTOR_INLINE void transpose(byte_vector v[BLOCK])
{
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        byte_vector mixed[BLOCK];
#pragma GCC unroll 8
        for (size_t i = 0; i < BLOCK / 2; i++) {
            mixed[2 * i] = vector_zip_low(v[i], v[i + BLOCK / 2]);
            mixed[2 * i + 1] = vector_zip_high(v[i], v[i + BLOCK / 2]);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < BLOCK; i++)
            v[i] = mixed[i];
    }
}

static void step(struct diagonal *restrict state, const struct blocks *blocks, size_t offset,
                 int pixel_bytes)
{
    byte_vector v[BLOCK];
#pragma GCC unroll 16
    for (int i = 0; i < BLOCK; i++)
        v[i] = vector_gather(blocks->in + i, offset);
    transpose(v);

    byte_vector *done = state->done + MOST_PIXEL_BYTES, *above = state->above + MOST_PIXEL_BYTES;
    for (int i = -pixel_bytes; i < 0; i++) {
        done[i] = done[i + BLOCK];
        above[i] = above[i + BLOCK];
    }
#pragma GCC unroll 16
    for (int i = 0; i < BLOCK; i++) {
        const byte_vector a = done[i - pixel_bytes] & state->uses_a;
        const byte_vector b = vector_to_next_lane(done[i]) & state->uses_b;
        const byte_vector c = above[i - pixel_bytes] & state->uses_c;
        above[i] = b;
        done[i] = v[i] += vector_select(state->averages, vector_mean(a, b), png_paeth(a, b, c));
    }

    transpose(v);
#pragma GCC unroll 16
    for (int i = 0; i < BLOCK; i++)
        vector_scatter(blocks->out + i, offset, v[i]);
}

/* So many rows in and out are more than the processor's own prefetcher follows. A row uses up a
 * cache line in four steps, so each step prefetches for a quarter of the rows. */
static void prefetch(const struct blocks *blocks, size_t offset)
{
    const size_t first = offset / BLOCK % 4 * (LANES / 4);
    for (size_t lane = first; lane < first + LANES / 4; lane++) {
        __builtin_prefetch(blocks->in[lane] + offset + PREFETCH_BYTES);
        __builtin_prefetch(blocks->out[lane] + offset + PREFETCH_BYTES);
    }
}

static void choose_filters(struct diagonal *state, const struct png_band *band)
{
    uint8_t numbers[LANES] = {PNG_NONE};
    for (int y = 0; y < band->rows; y++)
        numbers[y + 1] = *png_band_row(band, y);
    const byte_vector filters = vector_load(numbers);
    state->averages = (byte_vector)(filters == PNG_AVERAGE);
    state->uses_a = (byte_vector)((filters != PNG_NONE) & (filters != PNG_UP));
    state->uses_b = (byte_vector)(filters > PNG_SUB);
    state->uses_c = (byte_vector)(filters == PNG_PAETH);
}

/* Points each lane at its block for step `n`. A lane whose row has not started or has ended reads
 * zeros, which is what PNG puts to the left of a row, and writes to `discard`. */
static void aim(struct blocks *blocks, const struct png_band *band, size_t n, uint8_t *discard)
{
    static const uint8_t zeros[RUN_BYTES + PREFETCH_BYTES];
    for (int lane = 0; lane < LANES; lane++) {
        const size_t x = (n - (size_t)lane) * BLOCK;
        const bool busy = n >= (size_t)lane && x < band->row_bytes && lane <= band->rows;
        blocks->in[lane] = zeros;
        blocks->out[lane] = discard;
        if (busy && lane == 0) {
            blocks->in[lane] = band->above + x;
        } else if (busy) {
            blocks->in[lane] = png_band_row(band, lane - 1) + 1 + x;
            blocks->out[lane] = band->out + (size_t)(lane - 1) * band->out_stride + x;
        }
    }
}

/* For a band of fewer rows than there are lanes. */
static void unfilter_diagonally(const struct png_band *band)
{
    struct diagonal state = {0};
    choose_filters(&state, band);

    const size_t rows = (size_t)band->rows, row_blocks = div_up(band->row_bytes, BLOCK);
    uint8_t discard[RUN_BYTES + PREFETCH_BYTES];
    for (size_t n = 0; n < row_blocks + rows;) {
        /* From the last row's start to the first row's end, no lane starts or stops. There, one
         * aim() serves many steps. */
        const size_t steps =
            n >= rows && n < row_blocks ? MIN(row_blocks - n, RUN_BYTES / BLOCK) : 1;
        struct blocks blocks;
        aim(&blocks, band, n, discard);
        for (size_t i = 0; i < steps; i++) {
            prefetch(&blocks, i * BLOCK);
            step(&state, &blocks, i * BLOCK, band->pixel_bytes);
        }
        n += steps;
    }
}

static void unfilter_in_vectors(const struct png_band *band)
{
    struct png_band part = *band;
    for (int y = 0; y < band->rows; y += part.rows) {
        part.rows = MIN(band->rows - y, LANES - 1);
        part.filtered = png_band_row(band, y);
        part.out = band->out + (size_t)y * band->out_stride;
        part.above = y > 0 ? part.out - band->out_stride : band->above;
        unfilter_diagonally(&part);
    }
}
