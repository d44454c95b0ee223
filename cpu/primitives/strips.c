#include "cpu/primitives/strips.h"

#include "cpu/primitives/vectorised.h"

int strip_width(const struct pass *pass, int rows, size_t bytes)
{
    const size_t blocks = bytes / ((size_t)rows * ROW_BLOCK * sizeof(float));
    const size_t width = MAX(blocks, 1) * ROW_BLOCK / (size_t)pass->target.channels;
    return (int)MIN(width, (size_t)pass->target.width);
}

int strip_height(const struct cpu_pass *call, struct rect window, int width, int least)
{
    enum { TILES_PER_THREAD = 3 };
    if (call->threads == 1)
        return window.height;
    const size_t strips = div_up((size_t)window.width, (size_t)width);
    const size_t wanted = div_up((size_t)call->threads * TILES_PER_THREAD, strips);
    const size_t possible = (size_t)MAX(window.height / least, 1);
    return (int)div_up((size_t)window.height, MIN(wanted, possible));
}

/* The hardware prefetcher does not follow a short piece of each row, so prefetch the piece a few
 * rows further down. GCC drops calls to a function that only prefetches, unless it is inlined
 * first. */
SPECIALISED void prefetch_below(const struct image *image, int x, int y, int count)
{
    enum { ROWS_AHEAD = 3, LINE_BYTES = 64 };
    const int pixel = shape_pixel_bytes(image->shape);
    const int begin = MAX(x, 0) * pixel, end = MIN(x + count, image->shape.width) * pixel;
    y += ROWS_AHEAD;
    if (y < 0 || y >= image->shape.height)
        return;
    for (int at = begin; at < end + LINE_BYTES - 1; at += LINE_BYTES)
        __builtin_prefetch(image_row(image, y) + at);
}

const uint8_t *source_row(const struct cpu_pass *call, int x, int y, int count, enum border border,
                          uint8_t *spare)
{
    prefetch_below(&call->source, x, y, count);
    return bordered_pixels(&call->source, x, y, count, border, spare);
}

void load_row(const struct cpu_pass *call, float *values, int x, int y, int count,
              enum border border, uint8_t *spare)
{
    const uint8_t *pixels = source_row(call, x, y, count, border, spare);
    float_routines(call->simd)->load(values, pixels, count, call->pass);
}

static const uint8_t *original_pixels(const struct cpu_pass *call, int x, int y, int count,
                                      uint8_t *spare)
{
    const struct pass *pass = call->pass;
    const struct footprint *footprint = &pass->footprint;
    if (!pass->levels.sharpen && pass->levels.alpha != ALPHA_KEEP)
        return NULL;
    if (!pass->levels.sharpen && pass->primitive != PRIMITIVE_RESAMPLE) {
        x += footprint->left + footprint->anchor_x;
        y += footprint->top + footprint->anchor_y;
    }
    return bordered_pixels(&call->source, x, y, count, footprint->border, spare);
}

void store_row(const struct cpu_pass *call, const float *sums, int x, int y, int count,
               uint8_t *spare)
{
    prefetch_below(&call->target, x, y, count);
    uint8_t *pixels = pixel_address(&call->target, x, y);
    const uint8_t *originals = original_pixels(call, x, y, count, spare);
    float_routines(call->simd)->store(pixels, sums, originals, count, call->pass);
}

void weighted_sums(const struct cpu_pass *call, float *const *sums, int rows, int length,
                   const struct terms *terms, int from)
{
    for (enum sum_mode mode = SUM_SET; from < terms->count; mode = SUM_ADD) {
        const int end = MIN((from / SUM_RUN + 1) * SUM_RUN, terms->count);
        const struct terms chain = {terms->inputs + from, end - from, terms->weights + from,
                                    terms->weight_stride};
        source_routines(call->simd, call->pass)->sum_terms(sums, rows, length, &chain, mode);
        from = end;
    }
}
