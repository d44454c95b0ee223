#include "cpu/primitives/box_rows.h"

#include "cpu/primitives/box_slide.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

static inline uint64_t sum_at(const void *sums, ptrdiff_t i, bool wide)
{
    return wide ? ((const uint64_t *)sums)[i] : ((const uint32_t *)sums)[i];
}

SPECIALISED uint64_t whole_at(const uint8_t *pixels, ptrdiff_t at, int c,
                              const struct levels *levels, int channels, int depth)
{
    const int sample = read_sample(pixels, at + c, depth);
    if (channels % 2 == 0 && c == channels - 1)
        return (uint64_t)sample;
    return load_whole(levels, sample, read_sample(pixels, at + channels - 1, depth), depth);
}

SPECIALISED void update_pixels(void *restrict sums, const uint8_t *entering, int times,
                               const uint8_t *leaving, int count, struct levels levels, bool wide,
                               int channels, int depth)
{
    for (ptrdiff_t at = 0; at < (ptrdiff_t)count * channels; at += channels) {
        for (int c = 0; c < channels; c++) {
            const uint64_t in = whole_at(entering, at, c, &levels, channels, depth);
            const uint64_t out = whole_at(leaving, at, c, &levels, channels, depth);
            if (wide)
                ((uint64_t *)sums)[at + c] += (uint64_t)times * in - out;
            else
                ((uint32_t *)sums)[at + c] += (uint32_t)times * (uint32_t)in - (uint32_t)out;
        }
    }
}

/* Plain levels treat every sample as a grey pixel, in a loop that compilers vectorise. */
static void update_columns(void *sums, const uint8_t *entering, int times, const uint8_t *leaving,
                           int count, const struct pass *pass, bool wide)
{
    const struct levels plain = {.alpha = ALPHA_STRAIGHT};
    const struct shape shape = pass->source;
    if (levels_are_plain(&pass->levels))
        WITH_DEPTH(shape, update_pixels, sums, entering, times, leaving, count * shape.channels,
                   plain, wide, 1);
    else
        WITH_LAYOUT(shape, update_pixels, sums, entering, times, leaving, count, pass->levels,
                    wide);
}

static void fill_window(struct box_window *window, const void *sums, const uint32_t *times,
                        int count, bool wide)
{
    const int channels = window->channels;
    for (int c = 0; c < channels; c++) {
        uint64_t sum = window->sums[c];
        for (ptrdiff_t x = 0; x < count; x++)
            sum += times[x] * sum_at(sums, x * channels + c, wide);
        window->sums[c] = sum;
    }
}

static void slide_window(struct box_window *window, float *means, struct column_walk entering,
                         struct column_walk leaving, int count, bool wide)
{
    const int channels = window->channels;
    for (int c = 0; c < channels; c++) {
        const float scale = window->scales[c];
        uint64_t sum = window->sums[c];
        for (ptrdiff_t x = 0; x < count; x++) {
            sum += sum_at(entering.sums, x * entering.step + c, wide);
            means[x * channels + c] = whole_mean(sum, scale);
            sum -= sum_at(leaving.sums, x * leaving.step + c, wide);
        }
        window->sums[c] = sum;
    }
}

static void slide_window_baseline(struct box_window *window, float *means,
                                  struct column_walk entering, struct column_walk leaving,
                                  int count, bool wide)
{
    if (wide)
        slide_window(window, means, entering, leaving, count, true);
    else
        slide_narrow(window, means, entering, leaving, count);
}

const struct box_routines *box_routines(enum simd_level simd)
{
    static const struct box_routines plain = {update_columns, fill_window, slide_window};
    static const struct box_routines baseline = {update_columns, fill_window,
                                                 slide_window_baseline};
#ifdef __x86_64__
    if (simd >= SIMD_AVX2)
        return &box_routines_avx2;
#endif
    return simd == SIMD_NONE ? &plain : &baseline;
}
