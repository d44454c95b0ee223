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
 */
#include <immintrin.h>

#include "codec/png/unfilter.h"

enum {
    LANES = PNG_UNFILTER_ROWS + 1,
    BLOCK = PNG_UNFILTER_OVERRUN,
    MOST_PIXEL_BYTES = 8,
    RUN_BYTES = 512, /* How far the lanes go before aim() sets their pointers again. */
    PREFETCH_BYTES = 128,
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))

struct diagonal {
    /* Bit masks of the lanes that use the byte to the left (a), above (b) and above a (c). Paeth
     * predicts a from (a, 0, 0) and b from (0, b, 0), so it also does None, Sub and Up. */
    __m256i uses_a, uses_b, uses_c, averages;
    /* This step's bytes and those above them, each after the last pixel of the step before. */
    __m256i done[MOST_PIXEL_BYTES + BLOCK], above[MOST_PIXEL_BYTES + BLOCK];
};

/* Where each lane's block is, less a common offset. */
struct blocks {
    const uint8_t *in[LANES];
    uint8_t *out[LANES];
};

/* Transposes 16x16 bytes in each half, in four perfect shuffles. */
ALWAYS_INLINE void transpose(__m256i v[BLOCK])
{
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        __m256i mixed[BLOCK];
#pragma GCC unroll 8
        for (size_t i = 0; i < BLOCK / 2; i++) {
            mixed[2 * i] = _mm256_unpacklo_epi8(v[i], v[i + BLOCK / 2]);
            mixed[2 * i + 1] = _mm256_unpackhi_epi8(v[i], v[i + BLOCK / 2]);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < BLOCK; i++)
            v[i] = mixed[i];
    }
}

ALWAYS_INLINE __m256i to_next_lane(__m256i v)
{
    return _mm256_alignr_epi8(v, _mm256_permute2x128_si256(v, v, 0x08), 15);
}

/* Where 2 * near <= far, without overflow. */
ALWAYS_INLINE __m256i at_most_half(__m256i near, __m256i far)
{
    return _mm256_cmpeq_epi8(_mm256_min_epu8(near, _mm256_subs_epu8(far, near)), near);
}

/* In 8 bits: the greater of a and b wins if c is in the lowest third of the span between them or
 * below it, the lesser if c is in the highest third or above it, and otherwise c. */
ALWAYS_INLINE __m256i paeth(__m256i a, __m256i b, __m256i c)
{
    const __m256i low = _mm256_min_epu8(a, b), high = _mm256_max_epu8(a, b);
    const __m256i over_low = _mm256_subs_epu8(c, low), under_high = _mm256_subs_epu8(high, c);
    return _mm256_blendv_epi8(_mm256_blendv_epi8(c, low, at_most_half(under_high, over_low)), high,
                              at_most_half(over_low, under_high));
}

ALWAYS_INLINE __m256i average_down(__m256i a, __m256i b)
{
    const __m256i odd = _mm256_and_si256(_mm256_xor_si256(a, b), _mm256_set1_epi8(1));
    return _mm256_sub_epi8(_mm256_avg_epu8(a, b), odd);
}

static void step(struct diagonal *restrict state, const struct blocks *blocks, size_t offset,
                 int pixel_bytes)
{
    __m256i v[BLOCK];
#pragma GCC unroll 16
    for (int i = 0; i < BLOCK; i++)
        v[i] = _mm256_loadu2_m128i((const __m128i *)(blocks->in[i + BLOCK] + offset),
                                   (const __m128i *)(blocks->in[i] + offset));
    transpose(v);

    __m256i *done = state->done + MOST_PIXEL_BYTES, *above = state->above + MOST_PIXEL_BYTES;
    for (int i = -pixel_bytes; i < 0; i++) {
        done[i] = done[i + BLOCK];
        above[i] = above[i + BLOCK];
    }
#pragma GCC unroll 16
    for (int i = 0; i < BLOCK; i++) {
        const __m256i a = _mm256_and_si256(done[i - pixel_bytes], state->uses_a);
        const __m256i b = _mm256_and_si256(to_next_lane(done[i]), state->uses_b);
        const __m256i c = _mm256_and_si256(above[i - pixel_bytes], state->uses_c);
        const __m256i predicted =
            _mm256_blendv_epi8(paeth(a, b, c), average_down(a, b), state->averages);
        above[i] = b;
        done[i] = v[i] = _mm256_add_epi8(v[i], predicted);
    }

    transpose(v);
#pragma GCC unroll 16
    for (int i = 0; i < BLOCK; i++)
        _mm256_storeu2_m128i((__m128i *)(blocks->out[i + BLOCK] + offset),
                             (__m128i *)(blocks->out[i] + offset), v[i]);
}

/* 32 rows in and 32 out are more than the processor's own prefetcher follows. A row uses up a cache
 * line in four steps, so each step prefetches for a quarter of the rows. */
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
    const __m256i filters = _mm256_loadu_si256((const __m256i *)numbers);
    state->averages = _mm256_cmpeq_epi8(filters, _mm256_set1_epi8(PNG_AVERAGE));
    state->uses_c = _mm256_cmpeq_epi8(filters, _mm256_set1_epi8(PNG_PAETH));
    state->uses_b = _mm256_cmpgt_epi8(filters, _mm256_set1_epi8(PNG_SUB));
    state->uses_a = _mm256_or_si256(_mm256_or_si256(state->averages, state->uses_c),
                                    _mm256_cmpeq_epi8(filters, _mm256_set1_epi8(PNG_SUB)));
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

void png_unfilter_avx2(const struct png_band *band)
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
