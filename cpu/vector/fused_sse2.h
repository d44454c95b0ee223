/* fmaf() of four floats at once, bit for bit, on a processor that has no fused multiply-add.
 *
 * The product of two floats is exact in a double. Adding to it and then rounding to a float rounds
 * twice, but that gives fmaf()'s result unless the first rounding lands exactly halfway between two
 * floats. So the sum is tested for that, and only then takes a slower way.
 *
 * A result below 2^-126 keeps more bits than a denormal float would, which no pixel can show. */
#pragma once

#include <emmintrin.h>
#include <float.h>
#include <stdbool.h>

/* Four floats' values. A chain that stays in this form needs no conversions between its terms. */
struct doubles {
    __m128d low, high;
};

/* How many more bits a double's significand has than a float's. */
enum { EXTRA_BITS = 29 };

static inline struct doubles to_doubles(__m128 values)
{
    return (struct doubles){_mm_cvtps_pd(values), _mm_cvtps_pd(_mm_movehl_ps(values, values))};
}

static inline __m128 to_singles(struct doubles values)
{
    return _mm_movelh_ps(_mm_cvtpd_ps(values.low), _mm_cvtpd_ps(values.high));
}

/* a + b, rounded only once, to a float. An inexact sum is first replaced by whichever double beside
 * the true sum has an odd last bit. That is never halfway, and lies on the true sum's side. */
static inline __m128d add_and_round_once(__m128d a, __m128d b)
{
    const __m128d sum = a + b, b_part = sum - a, zero = _mm_setzero_pd();
    const __m128d error = (a - (sum - b_part)) + (b - b_part);         /* Knuth's two-sum. */
    const __m128i overshot = (__m128i)_mm_cmplt_pd(error * sum, zero); /* -1 or 0. */
    const __m128i inexact = _mm_srli_epi64((__m128i)_mm_cmpneq_pd(error, zero), 63);
    return _mm_cvtps_pd(_mm_cvtpd_ps((__m128d)(((__m128i)sum + overshot) | inexact)));
}

/* Tests many sums at once for a halfway case. A sum's extra bits become the low bits of a float
 * whose other bits are all set. That float equals ALL_CLEAR if the extra bits are all zero, and is
 * otherwise less, or a NaN. So a running maximum, at one instruction for each sum, shows whether
 * any had them all zero. */
#define ALL_CLEAR ((__m128)_mm_set1_epi32(-(1 << EXTRA_BITS)))
#define NONE_HALFWAY _mm_set1_ps(-FLT_MAX)

/* fmaf(), unless was_halfway(*watch) afterwards. `watch` starts as NONE_HALFWAY, and may be shared
 * by any number of calls.
 *
 * Adding half of a float's last place and clearing the extra bits rounds to the nearest float. If
 * they were clear already, the sum was halfway. */
static inline struct doubles try_multiply_add(struct doubles a, struct doubles b,
                                              struct doubles sum, __m128 *watch)
{
    const __m128i half = _mm_set1_epi64x(1 << (EXTRA_BITS - 1));
    const __m128i kept = _mm_set1_epi64x(-(1 << EXTRA_BITS));
    const __m128i low = (__m128i)(a.low * b.low + sum.low) + half;
    const __m128i high = (__m128i)(a.high * b.high + sum.high) + half;
    const __m128 ends = _mm_shuffle_ps((__m128)low, (__m128)high, _MM_SHUFFLE(2, 0, 2, 0));
    *watch = _mm_max_ps(_mm_or_ps(ends, ALL_CLEAR), *watch); /* A NaN leaves it as it was. */
    return (struct doubles){(__m128d)(low & kept), (__m128d)(high & kept)};
}

static inline bool was_halfway(__m128 watch)
{
    return __builtin_expect(_mm_movemask_ps(_mm_cmpeq_ps(watch, ALL_CLEAR)), 0);
}

static inline struct doubles fused_multiply_add(struct doubles a, struct doubles b,
                                                struct doubles sum)
{
    __m128 watch = NONE_HALFWAY;
    const struct doubles result = try_multiply_add(a, b, sum, &watch);
    if (!was_halfway(watch))
        return result;
    return (struct doubles){add_and_round_once(a.low * b.low, sum.low),
                            add_and_round_once(a.high * b.high, sum.high)};
}
