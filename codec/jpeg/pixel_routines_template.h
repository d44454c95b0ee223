/* pixel_routines.h at the width of the file that includes this. Nearly every x86 instruction works
 * within 128-bit lanes, so each lane has a block, or 16 pixels, of its own. That file defines:
 *
 *   vector, LANES, OP(name)      the type, its lanes, and the intrinsic of that name for it
 *   in_each_lane(lane)           copies of 16 bytes
 *   load_lanes(from)             16 bytes from each of LANES addresses
 *   widen(bytes)                 half a vector of bytes, as 16-bit values
 *   store_halves(a, b, vector)   every lane's first 8 bytes at `a`, and its last 8 at `b`
 *   store_in_turn(to, vectors)   the first lanes of three vectors, then their second lanes... */
#pragma once

#include <string.h>

#include "codec/jpeg/pixel_routines.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR(i, count) _Pragma("GCC unroll 8") for (size_t i = 0; i < (count); i++)

INLINE vector load(const void *from)
{
    vector values;
    memcpy(&values, from, sizeof values);
    return values;
}

INLINE vector words(int value)
{
    return OP(set1_epi16)((int16_t)value);
}

/* For each pair of 16-bit values, their weighted sum in 32 bits. */
INLINE vector weigh(vector pairs, int first, int second)
{
    return OP(madd_epi16)(pairs, OP(unpacklo_epi16)(words(first), words(second)));
}

/* The transform takes its eight inputs in these pairs. */
static const uint8_t paired[4][2] = {{0, 4}, {2, 6}, {1, 3}, {5, 7}};

/* libjpeg's accurate inverse DCT in one dimension, with its butterflies multiplied out. It rounds
 * only at the end, so that changes no bit. The weights have 13 fractional bits. */
INLINE void transform(vector out[8], const vector pairs[4], int offset, int shift)
{
    static const int16_t odd_weights[4][4] = {{11363, 9633, 6437, 2260},
                                              {9633, -2259, -11362, -6436},
                                              {6437, -11362, 2261, 9633},
                                              {2260, -6436, 9633, -11363}};
    const vector bias = OP(set1_epi32)((offset << shift) + (1 << (shift - 1)));
    const vector sum = OP(add_epi32)(weigh(pairs[0], 8192, 8192), bias);
    const vector difference = OP(add_epi32)(weigh(pairs[0], 8192, -8192), bias);
    const vector outer = weigh(pairs[1], 10703, 4433), inner = weigh(pairs[1], 4433, -10704);
    const vector even[4] = {OP(add_epi32)(sum, outer), OP(add_epi32)(difference, inner),
                            OP(sub_epi32)(difference, inner), OP(sub_epi32)(sum, outer)};
    UNROLLED_FOR (i, 4) {
        const int16_t *weights = odd_weights[i];
        const vector odd = OP(add_epi32)(weigh(pairs[2], weights[0], weights[1]),
                                         weigh(pairs[3], weights[2], weights[3]));
        out[i] = OP(srai_epi32)(OP(add_epi32)(even[i], odd), shift);
        out[7 - i] = OP(srai_epi32)(OP(sub_epi32)(even[i], odd), shift);
    }
}

/* In place, keeping two fractional bits. Each row comes out with its columns in the order of
 * `paired`, ready for transform_rows(). */
INLINE void transform_columns(vector rows[8])
{
    const vector pairing =
        in_each_lane(_mm_setr_epi8(0, 1, 8, 9, 4, 5, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
    vector left_pairs[4], right_pairs[4], left[8], right[8];
    UNROLLED_FOR (i, 4) {
        left_pairs[i] = OP(unpacklo_epi16)(rows[paired[i][0]], rows[paired[i][1]]);
        right_pairs[i] = OP(unpackhi_epi16)(rows[paired[i][0]], rows[paired[i][1]]);
    }
    transform(left, left_pairs, 0, 11);
    transform(right, right_pairs, 0, 11);
    UNROLLED_FOR (y, 8)
        rows[y] = OP(shuffle_epi8)(OP(packs_epi32)(left[y], right[y]), pairing);
}

/* Four columns of four 32-bit levels, clamped, as four rows of four bytes. */
INLINE vector bytes_by_row(const vector columns[4])
{
    const vector transposition =
        in_each_lane(_mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
    return OP(shuffle_epi8)(OP(packus_epi16)(OP(packs_epi32)(columns[0], columns[1]),
                                             OP(packs_epi32)(columns[2], columns[3])),
                            transposition);
}

/* Finishes four rows. Transposing their pairs of columns gives the transform its inputs. */
INLINE void transform_rows(uint8_t *samples, size_t pitch, const vector rows[4])
{
    const vector low01 = OP(unpacklo_epi32)(rows[0], rows[1]);
    const vector low23 = OP(unpacklo_epi32)(rows[2], rows[3]);
    const vector high01 = OP(unpackhi_epi32)(rows[0], rows[1]);
    const vector high23 = OP(unpackhi_epi32)(rows[2], rows[3]);
    const vector pairs[4] = {OP(unpacklo_epi64)(low01, low23), OP(unpackhi_epi64)(low01, low23),
                             OP(unpacklo_epi64)(high01, high23),
                             OP(unpackhi_epi64)(high01, high23)};
    vector columns[8];
    transform(columns, pairs, CENTERJSAMPLE, 18);
    const vector left = bytes_by_row(columns), right = bytes_by_row(columns + 4);
    store_halves(samples, samples + pitch, OP(unpacklo_epi32)(left, right));
    store_halves(samples + 2 * pitch, samples + 3 * pitch, OP(unpackhi_epi32)(left, right));
}

static bool inverse_dct(uint8_t *samples, size_t pitch, JBLOCKROW blocks, size_t count,
                        const UINT16 *quantisers)
{
    enum { MAX_HALFWAY = 8191 }; /* Between the transforms. libjpeg adds these in 16 bits. */
    vector magnitudes = {0};
    for (size_t first = 0; first < count; first += LANES, samples += (size_t)LANES * DCTSIZE) {
        vector rows[8];
        UNROLLED_FOR (y, 8) {
            const void *from[LANES];
            UNROLLED_FOR (lane, LANES)
                from[lane] = blocks[MIN(first + lane, count - 1)] + y * DCTSIZE;
            const __m128i steps = _mm_loadu_si128((const __m128i_u *)(quantisers + y * DCTSIZE));
            rows[y] = OP(mullo_epi16)(load_lanes(from), in_each_lane(steps));
        }
        transform_columns(rows);
        UNROLLED_FOR (y, 8)
            magnitudes |= OP(abs_epi16)(rows[y]);
        transform_rows(samples, pitch, rows);
        transform_rows(samples + 4 * pitch, pitch, rows + 4);
    }
    magnitudes &= words(~MAX_HALFWAY);
    long long excess = 0;
    UNROLLED_FOR (i, sizeof magnitudes / sizeof excess)
        excess |= magnitudes[i];
    return !excess;
}

/* One component of a vector's worth of pixels, in 16 bits. */
struct split {
    vector even, odd;
};

INLINE struct split split_samples(const uint8_t *samples, int centre)
{
    const vector both = load(samples);
    return (struct split){OP(sub_epi16)(both & words(0xff), words(centre)),
                          OP(sub_epi16)(OP(srli_epi16)(both, 8), words(centre))};
}

INLINE vector thrice(vector values)
{
    return OP(add_epi16)(OP(add_epi16)(values, values), values);
}

/* Upsampling takes three parts of the nearest sample and one of the next, along each axis. This
 * does it down the columns, and repeats the row's ends. */
static void sum_columns(int16_t *sums, const uint8_t *near, const uint8_t *far, size_t count)
{
    for (size_t x = 0; x < count; x += sizeof(vector) / sizeof *sums) {
        const vector sum = OP(add_epi16)(thrice(widen(near + x)), widen(far + x));
        memcpy(sums + x, &sum, sizeof sum);
    }
    sums[-1] = sums[0];
    sums[count] = sums[count - 1];
}

/* And this along the row. The rounding alternates, so that it has no bias. */
INLINE struct split upsample(const int16_t *sums, int reach, bool half_height)
{
    const vector nearest = OP(sub_epi16)(thrice(load(sums)), words(16 * CENTERJSAMPLE));
    const vector even = OP(add_epi16)(load(sums - reach), words(half_height ? 8 : 4));
    const vector odd = OP(add_epi16)(load(sums + reach), words(half_height ? 7 : 8));
    return (struct split){OP(srai_epi16)(OP(add_epi16)(nearest, even), 4),
                          OP(srai_epi16)(OP(add_epi16)(nearest, odd), 4)};
}

INLINE vector green_offsets(vector chroma_pairs)
{
    const vector half = OP(set1_epi32)(1 << 14);
    return OP(srai_epi32)(OP(add_epi32)(weigh(chroma_pairs, -11277, -23401), half), 15);
}

/* With 15 fractional bits, R = Y + 1.402 Cr, G = Y - 0.34414 Cb - 0.71414 Cr and
 * B = Y + 1.772 Cb, where 1.402 is 1 + 0.402 and 1.772 is 2 - 0.228. */
INLINE void to_rgb(vector rgb[3], vector y, vector cb, vector cr)
{
    rgb[0] = OP(add_epi16)(OP(add_epi16)(y, cr), OP(mulhrs_epi16)(cr, words(13173)));
    rgb[1] = OP(add_epi16)(y, OP(packs_epi32)(green_offsets(OP(unpacklo_epi16)(cb, cr)),
                                              green_offsets(OP(unpackhi_epi16)(cb, cr))));
    rgb[2] =
        OP(add_epi16)(OP(add_epi16)(y, OP(add_epi16)(cb, cb)), OP(mulhrs_epi16)(cb, words(-7471)));
}

/* The shuffle that puts one channel's bytes in their places in a third of 16 RGB pixels, and zeros
 * elsewhere. The channel has its even pixels first. This is all worked out while compiling. */
INLINE vector placement(size_t third, size_t channel)
{
    int8_t sources[16];
#pragma GCC unroll 16
    for (size_t i = 0; i < 16; i++) {
        const size_t byte = third * 16 + i, pixel = byte / 3;
        sources[i] = (int8_t)(byte % 3 == channel ? (int)(pixel / 2 + pixel % 2 * 8) : -1);
    }
    return in_each_lane(_mm_loadu_si128((const __m128i_u *)sources));
}

/* The sizeof(vector) pixels from x. */
INLINE void paint(uint8_t *pixels, const struct jpeg_sample_rows *rows, size_t x)
{
    const struct split luma = split_samples(rows->luma + x, 0);
    struct split chroma[2];
    UNROLLED_FOR (c, 2)
        chroma[c] = rows->half_width
                        ? upsample(rows->sums[c] + x / 2, rows->reach, rows->half_height)
                        : split_samples(rows->near[c] + x, CENTERJSAMPLE);
    vector even[3], odd[3], thirds[3] = {0};
    to_rgb(even, luma.even, chroma[0].even, chroma[1].even);
    to_rgb(odd, luma.odd, chroma[0].odd, chroma[1].odd);
    UNROLLED_FOR (channel, 3) {
        const vector levels = OP(packus_epi16)(even[channel], odd[channel]);
        UNROLLED_FOR (third, 3)
            thirds[third] |= OP(shuffle_epi8)(levels, placement(third, channel));
    }
    store_in_turn(pixels, thirds);
}

static void paint_row(uint8_t *pixels, const struct jpeg_sample_rows *from, size_t width)
{
    const struct jpeg_sample_rows rows = *from; /* A copy, which no store can alias. */
    for (size_t c = 0; c < 2 && rows.half_width; c++)
        sum_columns(rows.sums[c], rows.near[c], rows.far[c], div_up(width, 2));
    size_t x = 0;
    for (; x + sizeof(vector) < width; x += sizeof(vector))
        paint(pixels + 3 * x, &rows, x);
    uint8_t last[3 * sizeof(vector)];
    paint(last, &rows, x);
    memcpy(pixels + 3 * x, last, 3 * (width - x));
}
