/* Fast Fourier transforms in doubles, for cpu/primitives/whole_dense.c to inline.
 *
 * They serve only to convolve, which allows two savings. FFT_LANES separate transforms run side by
 * side, so compilers vectorise them with no shuffles. And a spectrum stays in the scrambled order
 * in which decimation in frequency leaves it, since the inverse, by decimation in time, starts from
 * that order.
 *
 * KISS FFT, the only library with a permissive licence that Debian 12 has, is packaged in floats
 * alone, which cannot give exact sums. Even so it takes several times as long. */
#pragma once

#include <math.h>

#include "cpu/primitives/vectorised.h"

enum { FFT_LANES = 4 };

/* Tells the compiler that the lanes are independent, and not to unroll the loop over them, since
 * GCC vectorises it only while it is still a loop. */
#ifdef __clang__
#define FOR_EACH_LANE(lane) for (int lane = 0; lane < FFT_LANES; lane++)
#else
#define FOR_EACH_LANE(lane) \
    _Pragma("GCC ivdep") _Pragma("GCC unroll 1") for (int lane = 0; lane < FFT_LANES; lane++)
#endif

struct complex {
    double re, im;
};

/* The same point of each of the transforms. */
struct fft_point {
    double re[FFT_LANES], im[FFT_LANES];
};

struct fft {
    ptrdiff_t length;         /* From fft_next_length(). */
    struct complex *twiddles; /* exp(-2 pi i k / length), for each k below `length`. */
};

/* Lengths are multiples of FFT_LANES with a single factor of 3 or none: 8, 12, 16, 24, 32 and on.
 */
enum { FFT_SHORTEST = 8 };

static inline int fft_next_length(int length)
{
    return length % 3 ? length / 2 * 3 : length / 3 * 4;
}

static inline void fft_fill_twiddles(struct fft fft)
{
    for (ptrdiff_t k = 0; k < fft.length; k++) {
        const double angle = -2 * M_PI * (double)k / (double)fft.length;
        fft.twiddles[k] = (struct complex){cos(angle), sin(angle)};
    }
}

SPECIALISED struct complex lane_of(const struct fft_point *point, int lane)
{
    return (struct complex){point->re[lane], point->im[lane]};
}

SPECIALISED void set_lane(struct fft_point *point, int lane, struct complex value)
{
    point->re[lane] = value.re;
    point->im[lane] = value.im;
}

SPECIALISED struct complex plus(struct complex a, struct complex b)
{
    return (struct complex){a.re + b.re, a.im + b.im};
}

SPECIALISED struct complex minus(struct complex a, struct complex b)
{
    return (struct complex){a.re - b.re, a.im - b.im};
}

SPECIALISED struct complex times(struct complex a, struct complex b)
{
    return (struct complex){a.re * b.re - a.im * b.im, a.im * b.re + a.re * b.im};
}

SPECIALISED struct complex times_conjugate(struct complex a, struct complex b)
{
    return (struct complex){a.re * b.re + a.im * b.im, a.im * b.re - a.re * b.im};
}

/* Times -i, or i for the inverse. */
SPECIALISED struct complex quarter_turn(struct complex a, bool inverse)
{
    return inverse ? (struct complex){-a.im, a.re} : (struct complex){a.im, -a.re};
}

SPECIALISED void radix_2(struct fft_point *first, struct fft_point *second)
{
    FOR_EACH_LANE (lane) {
        const struct complex a = lane_of(first, lane), b = lane_of(second, lane);
        set_lane(first, lane, plus(a, b));
        set_lane(second, lane, minus(a, b));
    }
}

SPECIALISED void radix_3(struct fft_point *first, struct fft_point *second, struct fft_point *third,
                         bool inverse)
{
    const double sine = sqrt(3) / 2;
    FOR_EACH_LANE (lane) {
        const struct complex a = lane_of(first, lane);
        const struct complex sum = plus(lane_of(second, lane), lane_of(third, lane));
        const struct complex gap = minus(lane_of(second, lane), lane_of(third, lane));
        const struct complex along = {a.re - sum.re / 2, a.im - sum.im / 2};
        const struct complex across =
            quarter_turn((struct complex){sine * gap.re, sine * gap.im}, inverse);
        set_lane(first, lane, plus(a, sum));
        set_lane(second, lane, plus(along, across));
        set_lane(third, lane, minus(along, across));
    }
}

/* Four points, `step` apart. The last three are multiplied by twiddles after the transform, or by
 * their conjugates before the inverse. `twiddles` is NULL where they would all be 1. */
SPECIALISED void radix_4(struct fft_point *points, ptrdiff_t step, const struct complex *twiddles,
                         bool inverse)
{
    FOR_EACH_LANE (lane) {
        struct complex in[4];
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++) {
            in[k] = lane_of(points + k * step, lane);
            if (k > 0 && twiddles && inverse)
                in[k] = times_conjugate(in[k], twiddles[k - 1]);
        }
        const struct complex evens = plus(in[0], in[2]), odds = plus(in[1], in[3]);
        const struct complex even_gap = minus(in[0], in[2]);
        const struct complex odd_gap = quarter_turn(minus(in[1], in[3]), inverse);
        const struct complex out[4] = {plus(evens, odds), plus(even_gap, odd_gap),
                                       minus(evens, odds), minus(even_gap, odd_gap)};
#pragma GCC unroll 4
        for (int k = 0; k < 4; k++)
            set_lane(points + k * step, lane,
                     k > 0 && twiddles && !inverse ? times(out[k], twiddles[k - 1]) : out[k]);
    }
}

/* Splits each of `runs` runs of `span` points into four shorter transforms, or joins those. */
SPECIALISED void radix_4_stage(struct fft fft, struct fft_point *points, ptrdiff_t span,
                               ptrdiff_t runs, bool inverse)
{
    const ptrdiff_t quarter = span / 4;
    for (ptrdiff_t at = 0; at < fft.length; at += span)
        radix_4(points + at, quarter, NULL, inverse);
    for (ptrdiff_t k = 1; k < quarter; k++) {
        const struct complex twiddles[3] = {fft.twiddles[k * runs], fft.twiddles[2 * k * runs],
                                            fft.twiddles[3 * k * runs]};
        for (ptrdiff_t at = k; at < fft.length; at += span)
            radix_4(points + at, quarter, twiddles, inverse);
    }
}

/* Transforms the runs of 1, 2, 3 or 6 points that the stages of radix 4 leave. Six points are a
 * grid of 2 by 3, by their remainders, which needs no twiddles (Good and Thomas's method). */
SPECIALISED void short_stage(struct fft fft, struct fft_point *points, ptrdiff_t span, bool inverse)
{
    for (struct fft_point *p = points; span > 1 && p < points + fft.length; p += span) {
        if (span == 2) {
            radix_2(p, p + 1);
        } else if (span == 3) {
            radix_3(p, p + 1, p + 2, inverse);
        } else {
            radix_2(p, p + 3);
            radix_2(p + 4, p + 1);
            radix_2(p + 2, p + 5);
            radix_3(p, p + 4, p + 2, inverse);
            radix_3(p + 3, p + 1, p + 5, inverse);
        }
    }
}

SPECIALISED void fft_forward(struct fft fft, struct fft_point *points)
{
    ptrdiff_t span = fft.length;
    for (ptrdiff_t runs = 1; span % 4 == 0; span /= 4, runs *= 4)
        radix_4_stage(fft, points, span, runs, false);
    short_stage(fft, points, span, false);
}

/* Gives back `fft.length` times what fft_forward() was given. */
SPECIALISED void fft_inverse(struct fft fft, struct fft_point *points)
{
    ptrdiff_t span = fft.length, runs = 1;
    for (; span % 4 == 0; span /= 4)
        runs *= 4;
    short_stage(fft, points, span, true);
    while (runs > 1) {
        span *= 4;
        runs /= 4;
        radix_4_stage(fft, points, span, runs, true);
    }
}

/* Lane j of point i becomes lane i of point j, for FFT_LANES points. It moves pairs of doubles,
 * which every processor's vectors hold. */
SPECIALISED void transpose_part(double *restrict to, const double *restrict from)
{
    typedef double pair __attribute__((vector_size(2 * sizeof(double))));
    const ptrdiff_t pitch = sizeof(struct fft_point) / sizeof(double);
    for (ptrdiff_t i = 0; i < FFT_LANES; i += 2) {
        for (ptrdiff_t j = 0; j < FFT_LANES; j += 2) {
            const pair upper = *(const pair *)(from + j * pitch + i);
            const pair lower = *(const pair *)(from + (j + 1) * pitch + i);
            *(pair *)(to + i * pitch + j) = (pair){upper[0], lower[0]};
            *(pair *)(to + (i + 1) * pitch + j) = (pair){upper[1], lower[1]};
        }
    }
}

SPECIALISED void fft_transpose(struct fft_point *restrict to, const struct fft_point *restrict from)
{
    transpose_part(to->re, from->re);
    transpose_part(to->im, from->im);
}
