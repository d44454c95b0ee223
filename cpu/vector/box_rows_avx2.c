/* The routines of cpu/primitives/box_rows.h in AVX2. Column sums are updated eight samples at a
 * time, and the window moves as box_slide.h describes. */
#include "cpu/primitives/box_rows.h"
#include "cpu/primitives/box_slide.h"
#include "cpu/vector/vector_avx2.h"
#include "filter/plan/arithmetic.h"

struct loader {
    const float *to_linear;
    float unit;
    bool premultiply;
    struct alpha_lanes alpha;
};

/* load_whole() is their product. */
struct factors {
    __m256i value, alpha;
};

SPECIALISED struct factors load_factors(struct loader loader, const uint8_t *pixels, ptrdiff_t at,
                                        int depth)
{
    const __m256i samples = (__m256i)widen(pixels + at * (depth / 8), depth);
    const __m256i is_alpha = (__m256i)loader.alpha.is_alpha;
    struct factors factors = {samples, _mm256_set1_epi32(1)};
    if (loader.to_linear) {
        const floats whole = look_up(loader.to_linear, pixels, at, depth) * loader.unit;
        factors.value = _mm256_blendv_epi8(_mm256_cvttps_epi32(whole), samples, is_alpha);
    }
    if (loader.premultiply) {
        const floats alphas = spread_alpha((floats)samples, loader.alpha.of_pixel);
        factors.alpha = _mm256_blendv_epi8((__m256i)alphas, factors.alpha, is_alpha);
    }
    return factors;
}

/* Adds in - out, whose 64-bit products are made for the even samples and the odd ones apart. */
static inline void add_wide(uint64_t *sums, struct factors in, struct factors out)
{
    const __m256i even = _mm256_sub_epi64(_mm256_mul_epu32(in.value, in.alpha),
                                          _mm256_mul_epu32(out.value, out.alpha));
    const __m256i odd = _mm256_sub_epi64(
        _mm256_mul_epu32(_mm256_srli_epi64(in.value, 32), _mm256_srli_epi64(in.alpha, 32)),
        _mm256_mul_epu32(_mm256_srli_epi64(out.value, 32), _mm256_srli_epi64(out.alpha, 32)));
    const __m256i low = _mm256_unpacklo_epi64(even, odd), high = _mm256_unpackhi_epi64(even, odd);
    __m256i *to = (__m256i *)sums;
    to[0] = _mm256_add_epi64(to[0], _mm256_permute2x128_si256(low, high, 0x20));
    to[1] = _mm256_add_epi64(to[1], _mm256_permute2x128_si256(low, high, 0x31));
}

SPECIALISED void update_samples(void *sums, const uint8_t *entering, int times,
                                const uint8_t *leaving, int length, struct loader loader, bool wide,
                                int depth)
{
    for (ptrdiff_t at = 0; at < length; at += 8) {
        struct factors in = load_factors(loader, entering, at, depth);
        const struct factors out = load_factors(loader, leaving, at, depth);
        if (times != 1)
            in.alpha = _mm256_mullo_epi32(in.alpha, _mm256_set1_epi32(times));
        if (wide) {
            add_wide((uint64_t *)sums + at, in, out);
        } else {
            __m256i *to = (__m256i *)((uint32_t *)sums + at);
            const __m256i change = _mm256_sub_epi32(_mm256_mullo_epi32(in.value, in.alpha),
                                                    _mm256_mullo_epi32(out.value, out.alpha));
            *to = _mm256_add_epi32(*to, change);
        }
    }
}

static void update_columns(void *sums, const uint8_t *entering, int times, const uint8_t *leaving,
                           int count, const struct pass *pass, bool wide)
{
    const struct shape shape = pass->source;
    const int length = count * shape.channels;
    const struct loader plain = {0};
    const struct loader loader = {
        .to_linear = pass->levels.to_linear,
        .unit = whole_unit(&pass->levels, shape.depth),
        .premultiply = pass->levels.alpha == ALPHA_PREMULTIPLY,
        .alpha = alpha_lanes(shape.channels),
    };
    if (levels_are_plain(&pass->levels) && times == 1 && !wide)
        WITH_DEPTH(shape, update_samples, sums, entering, 1, leaving, length, plain, false);
    else
        WITH_DEPTH(shape, update_samples, sums, entering, times, leaving, length, loader, wide);
}

/* Packs the low 32 bits of the window's four 64-bit sums, which is all that narrow sums use. */
static inline __m128i low_halves(__m256i sums)
{
    const __m256i order = _mm256_setr_epi32(0, 2, 4, 6, 0, 2, 4, 6);
    return _mm256_castsi256_si128(_mm256_permutevar8x32_epi32(sums, order));
}

static void fill_window(struct box_window *window, const void *sums, const uint32_t *times,
                        int count, bool wide)
{
    const ptrdiff_t channels = window->channels;
    __m256i total = _mm256_loadu_si256((const __m256i_u *)window->sums);
    if (wide) {
        for (ptrdiff_t x = 0; x < count; x++) {
            const __m256i column =
                _mm256_loadu_si256((const __m256i_u *)((const uint64_t *)sums + x * channels));
            const __m256i factor = _mm256_set1_epi32((int)times[x]);
            const __m256i high = _mm256_mul_epu32(_mm256_srli_epi64(column, 32), factor);
            const __m256i low = _mm256_mul_epu32(column, factor);
            total = _mm256_add_epi64(total, _mm256_add_epi64(low, _mm256_slli_epi64(high, 32)));
        }
    } else {
        __m128i low = low_halves(total);
        for (ptrdiff_t x = 0; x < count; x++) {
            const __m128i column =
                _mm_loadu_si128((const __m128i_u *)((const uint32_t *)sums + x * channels));
            low = _mm_add_epi32(low, _mm_mullo_epi32(column, _mm_set1_epi32((int)times[x])));
        }
        total = _mm256_cvtepu32_epi64(low);
    }
    _mm256_storeu_si256((__m256i_u *)window->sums, total);
}

/* Converts 64-bit sums to floats by way of doubles, since AVX2 has no instruction for it. The
 * double must be exact, so that the sum is rounded only once. So in a sum of 2^52 or more, the
 * lowest 12 bits are first replaced by a sticky bit, which does not change how the float rounds. */
SPECIALISED __m128 wide_to_floats(__m256i sums, bool huge)
{
    const __m256d two_52 = _mm256_set1_pd(0x1p52), two_84 = _mm256_set1_pd(0x1p84);
    if (!huge)
        return _mm256_cvtpd_ps(_mm256_sub_pd(_mm256_or_pd((__m256d)sums, two_52), two_52));
    const __m256i large = _mm256_cmpgt_epi64(sums, _mm256_set1_epi64x(((int64_t)1 << 52) - 1));
    const __m256i lost = _mm256_and_si256(large, _mm256_set1_epi64x(0xfff));
    const __m256i sticky = _mm256_add_epi64(_mm256_and_si256(sums, lost), lost);
    sums = _mm256_andnot_si256(lost, _mm256_or_si256(sums, sticky));
    const __m256d high = _mm256_or_pd((__m256d)_mm256_srli_epi64(sums, 32), two_84);
    const __m256d low = (__m256d)_mm256_blend_epi32(sums, (__m256i)two_52, 0xaa);
    return _mm256_cvtpd_ps(_mm256_add_pd(_mm256_sub_pd(high, _mm256_add_pd(two_84, two_52)), low));
}

SPECIALISED void slide_wide(struct box_window *window, float *means, struct column_walk entering,
                            struct column_walk leaving, int count, bool huge)
{
    const ptrdiff_t channels = window->channels;
    const __m128 scales = _mm_loadu_ps(window->scales);
    const uint64_t *in = entering.sums, *out = leaving.sums;
    __m256i sums = _mm256_loadu_si256((const __m256i_u *)window->sums);
    for (ptrdiff_t x = 0; x < count; x++) {
        sums =
            _mm256_add_epi64(sums, _mm256_loadu_si256((const __m256i_u *)(in + x * entering.step)));
        _mm_storeu_ps(means + x * channels, _mm_mul_ps(wide_to_floats(sums, huge), scales));
        sums =
            _mm256_sub_epi64(sums, _mm256_loadu_si256((const __m256i_u *)(out + x * leaving.step)));
    }
    _mm256_storeu_si256((__m256i_u *)window->sums, sums);
}

static void slide_window(struct box_window *window, float *means, struct column_walk entering,
                         struct column_walk leaving, int count, bool wide)
{
    if (!wide)
        slide_narrow(window, means, entering, leaving, count);
    else if (window->greatest >> 52)
        slide_wide(window, means, entering, leaving, count, true);
    else
        slide_wide(window, means, entering, leaving, count, false);
}

const struct box_routines box_routines_avx2 = {update_columns, fill_window, slide_window};
