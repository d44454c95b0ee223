#include "codec/animation/composer.h"

#include <string.h>

void survey_add(struct survey *survey, const struct patch *patch, struct shape canvas)
{
    const struct rect place = patch->place;
    const bool covers = place.x == 0 && place.y == 0 && place.width >= canvas.width &&
                        place.height >= canvas.height;
    const bool shown_opaque = patch->has_alpha ? patch->blends && survey->canvas_is_opaque
                                               : covers || survey->canvas_is_opaque;
    survey->frames++;
    survey->needs_alpha |= !shown_opaque;
    survey->restores |= patch->disposal == DISPOSE_RESTORE;
    if (patch->disposal != DISPOSE_RESTORE)
        survey->canvas_is_opaque = shown_opaque && patch->disposal == DISPOSE_KEEP;
}

void survey_apply(const struct survey *survey, struct source_info *info)
{
    info->frames = survey->frames;
    info->shape.channels = shape_colours(info->shape) + survey->needs_alpha;
    info->scratch_bytes += shape_bytes(info->shape) * (survey->restores ? 2 : 1);
}

/* From `from` to the same place in `to`; zeros if `from` is NULL. */
static void copy_place(const struct image *to, const struct image *from, struct rect place)
{
    place = rect_overlap(place, shape_rect(to->shape));
    const size_t pixel_bytes = (size_t)shape_pixel_bytes(to->shape);
    const size_t left = (size_t)place.x * pixel_bytes, size = (size_t)place.width * pixel_bytes;
    for (int y = place.y; place.width > 0 && y < place.y + place.height; y++) {
        if (from)
            memcpy(image_row(to, y) + left, image_row(from, y) + left, size);
        else
            memset(image_row(to, y) + left, 0, size);
    }
}

bool composer_begin(struct composer *composer, struct shape canvas, const struct patch *patch,
                    struct error *error)
{
    if (!composer->canvas.pixels) {
        if (!image_alloc(&composer->canvas, canvas, error))
            return false;
        memset(composer->canvas.pixels, 0, shape_bytes(canvas));
    }
    const struct patch *last = &composer->patch;
    if (last->disposal != DISPOSE_KEEP)
        copy_place(&composer->canvas, last->disposal == DISPOSE_RESTORE ? &composer->saved : NULL,
                   last->place);
    if (patch->disposal == DISPOSE_RESTORE) {
        if (!composer->saved.pixels && !image_alloc(&composer->saved, canvas, error))
            return false;
        copy_place(&composer->saved, &composer->canvas, patch->place);
    }
    composer->patch = *patch;
    return true;
}

static inline uint32_t sample_at(const uint8_t *pixel, int channel, int depth)
{
    return depth == 8 ? pixel[channel] : ((const uint16_t *)pixel)[channel];
}

static inline void set_sample(uint8_t *pixel, int channel, int depth, uint64_t level)
{
    if (depth == 8)
        pixel[channel] = (uint8_t)level;
    else
        ((uint16_t *)pixel)[channel] = (uint16_t)level;
}

/* The "over" operator, for straight alpha that is neither 0 nor the top level. */
static void blend_pixel(uint8_t *out, const uint8_t *in, uint32_t alpha, struct shape canvas)
{
    const int colours = shape_colours(canvas), depth = canvas.depth;
    const uint64_t top = (uint64_t)shape_top(canvas);
    const uint64_t below = shape_has_alpha(canvas) ? sample_at(out, colours, depth) : top;
    const uint64_t in_share = alpha * top, out_share = below * (top - alpha);
    const uint64_t total = in_share + out_share;
    for (int c = 0; c < colours; c++) {
        const uint64_t sum =
            sample_at(in, c, depth) * in_share + sample_at(out, c, depth) * out_share;
        set_sample(out, c, depth, (sum + total / 2) / total);
    }
    if (shape_has_alpha(canvas))
        set_sample(out, colours, depth, (total + top / 2) / top);
}

static inline void draw_pixels(uint8_t *out, const uint8_t *in, int count, bool with_alpha,
                               bool blends, struct shape canvas)
{
    const int colours = shape_colours(canvas), depth = canvas.depth;
    const uint32_t top = (uint32_t)shape_top(canvas);
    const int in_bytes = (colours + with_alpha) * depth / 8;
    for (int x = 0; x < count; x++, in += in_bytes, out += shape_pixel_bytes(canvas)) {
        const uint32_t alpha = with_alpha ? sample_at(in, colours, depth) : top;
        if (!blends || alpha == top) {
            memcpy(out, in, (size_t)(colours * depth / 8));
            if (shape_has_alpha(canvas))
                set_sample(out, colours, depth, alpha);
        } else if (alpha > 0) {
            blend_pixel(out, in, alpha, canvas);
        }
    }
}

void composer_draw_row(const struct composer *composer, int y, const uint8_t *row)
{
    const struct shape canvas = composer->canvas.shape;
    const struct patch *patch = &composer->patch;
    const int count = MIN(patch->place.width, canvas.width - patch->place.x);
    if (count <= 0 || patch->place.y + y >= canvas.height)
        return;
    const size_t pixel_bytes = (size_t)shape_pixel_bytes(canvas);
    uint8_t *out =
        image_row(&composer->canvas, patch->place.y + y) + (size_t)patch->place.x * pixel_bytes;
    const bool with_alpha = patch->has_alpha, blends = patch->blends && with_alpha;
    /* The usual layouts are spelled out, so that the compiler makes a loop for each. */
    if (!blends && with_alpha == shape_has_alpha(canvas))
        memcpy(out, row, (size_t)count * pixel_bytes);
    else if (canvas.depth == 8 && canvas.channels == 3)
        draw_pixels(out, row, count, with_alpha, blends, (struct shape){.channels = 3, .depth = 8});
    else if (canvas.depth == 8 && canvas.channels == 4)
        draw_pixels(out, row, count, with_alpha, blends, (struct shape){.channels = 4, .depth = 8});
    else
        draw_pixels(out, row, count, with_alpha, blends, canvas);
}

bool composer_draw(const struct composer *composer, const struct image *pixels, struct work *work,
                   struct error *error)
{
    for (int y = 0; y < pixels->shape.height; y++) {
        if (!work_continue(work))
            return fail_stopped(error);
        composer_draw_row(composer, y, image_row(pixels, y));
    }
    return true;
}

void composer_show(const struct composer *composer, const struct image *frame, int *delay_ms)
{
    memcpy(frame->pixels, composer->canvas.pixels, shape_bytes(frame->shape));
    *delay_ms = composer->patch.delay_ms;
}

void composer_free(struct composer *composer)
{
    image_free(&composer->canvas);
    image_free(&composer->saved);
}
