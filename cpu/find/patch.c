/* Makes a patch from the picture, as find/shrink.h describes. */
#include "cpu/find/search.h"
#include "cpu/primitives/vectorised.h"
#include "find/shrink.h"

#define SAMPLES_PER_THREAD 1e6 /* Fewer are not worth waking one for. */

struct patch_task {
    struct tensor_view input;
    struct rect part;
    struct shrinking shrinking;
    const struct image *picture;
    struct work *work;
};

/* Takes a few rows at a time. No weight is over SUBPIXELS, so their sum fits 16 bits if the samples
 * have 8. */
SPECIALISED void sum_columns(int32_t *restrict sums, const struct image *picture, int first_sample,
                             int count, struct span rows, int depth)
{
    enum { AT_ONCE = 4 };
    const int limit = span_limit(rows);
    memset(sums, 0, count * sizeof *sums);
    for (int y = span_first(rows); y < limit; y += AT_ONCE) {
        const uint8_t *lines[AT_ONCE];
        uint8_t weights[AT_ONCE];
        for (int j = 0; j < AT_ONCE; j++) {
            lines[j] = image_row(picture, MIN(y + j, limit - 1));
            weights[j] = y + j < limit ? (uint8_t)span_weight(rows, y + j) : 0;
        }
        for (int i = 0; i < count; i++) {
            uint16_t narrow = 0;
            int32_t wide = 0;
            for (int j = 0; j < AT_ONCE; j++) {
                const int term = weights[j] * read_sample(lines[j], first_sample + i, depth);
                narrow += (uint16_t)term;
                wide += term;
            }
            sums[i] += depth == 8 ? narrow : wide;
        }
    }
}

SPECIALISED void shrink_row(const struct patch_task *task, int y, int channels, int depth)
{
    struct shrinking shrinking = task->shrinking;
    shrinking.shape.channels = channels; /* As a constant. */
    const struct rect part = task->part;
    const int width = shrinking.shape.width;
    const struct span rows = span_under(part.y + y, shrinking.step_y, shrinking.shape.height);
    int32_t sums[SHRINK_COLUMN_SUMS];
    for (int start = 0; start < part.width && work_continue(task->work);
         start += shrinking.stretch) {
        const int end = MIN(start + shrinking.stretch, part.width);
        const int first = span_first(span_under(part.x + start, shrinking.step_x, width));
        const int limit = span_limit(span_under(part.x + end - 1, shrinking.step_x, width));
        sum_columns(sums, task->picture, first * channels, (limit - first) * channels, rows, depth);
        for (int x = start; x < end; x++)
            shrink_pixel(view_pixel(task->input, x, y), &shrinking, sums, first * channels,
                         part.x + x, rows);
    }
}

SPECIALISED void make_row(const struct patch_task *task, int y)
{
    const float black = task->shrinking.black, padding[INPUT_CHANNELS] = {black, black, black, 0};
    const int filled = y < task->part.height ? task->part.width : 0;
    if (filled)
        WITH_LAYOUT(task->picture->shape, shrink_row, task, y);
    for (int x = filled; x < task->input.width; x++)
        memcpy(view_pixel(task->input, x, y), padding, sizeof padding);
}

__attribute__((flatten)) static void make_row_plain(void *task, size_t y, unsigned thread)
{
    (void)thread;
    make_row(task, (int)y);
}

__attribute__((flatten AVX2_TARGET)) static void make_row_avx2(void *task, size_t y,
                                                               unsigned thread)
{
    (void)thread;
    make_row(task, (int)y);
}

bool cpu_make_patch(struct tensor_view input, const struct search *search,
                    const struct patch *patch, const struct image *picture, enum simd_level simd,
                    struct work *work)
{
    struct patch_task task = {input, patch->part, shrinking_to(search, patch->level), picture,
                              work};
    const double samples = (double)shape_pixels(picture->shape) * picture->shape.channels;
    return work_parallel(work, input.height, 1 + (unsigned)(samples / SAMPLES_PER_THREAD),
                         simd >= SIMD_AVX2 ? make_row_avx2 : make_row_plain, &task);
}
