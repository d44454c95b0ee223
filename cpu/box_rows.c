#include "cpu/box_rows.h"

#include "filter/arithmetic.h"

static inline uint64_t sum_at(const void *sums, ptrdiff_t i, bool wide)
{
    return wide ? ((const uint64_t *)sums)[i] : ((const uint32_t *)sums)[i];
}

static inline uint64_t whole_at(const uint8_t *pixels, int x, int c, int channels, int depth,
                                const struct levels *levels)
{
    const int i = x * channels + c, last = x * channels + channels - 1;
    const int sample = depth == 8 ? pixels[i] : ((const uint16_t *)pixels)[i];
    const int alpha = depth == 8 ? pixels[last] : ((const uint16_t *)pixels)[last];
    return channels % 2 == 0 && i == last ? (uint64_t)sample
                                          : load_whole(levels, sample, alpha, depth);
}

static inline void update_pixels(void *restrict sums, const uint8_t *entering, int times,
                                 const uint8_t *leaving, int count, int channels, int depth,
                                 const struct levels *levels, bool wide)
{
    for (int x = 0; x < count; x++) {
        for (int c = 0; c < channels; c++) {
            const uint64_t change =
                (uint64_t)times * whole_at(entering, x, c, channels, depth, levels) -
                whole_at(leaving, x, c, channels, depth, levels);
            if (wide)
                ((uint64_t *)sums)[x * channels + c] += change;
            else
                ((uint32_t *)sums)[x * channels + c] += (uint32_t)change;
        }
    }
}

/* Plain levels treat every sample as a grey pixel, in a loop that compilers vectorise. */
static void update_columns(void *sums, const uint8_t *entering, int times, const uint8_t *leaving,
                           int count, const struct pass *pass, bool wide)
{
    static const struct levels plain = {.alpha = ALPHA_STRAIGHT};
    const int channels = pass->source.channels, depth = pass->source.depth;
    if (levels_are_plain(&pass->levels))
        update_pixels(sums, entering, times, leaving, count * channels, 1, depth, &plain, wide);
    else
        update_pixels(sums, entering, times, leaving, count, channels, depth, &pass->levels, wide);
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

const struct box_routines *box_routines(enum simd_level simd)
{
    static const struct box_routines plain = {update_columns, fill_window, slide_window};
    (void)simd;
    return &plain;
}
