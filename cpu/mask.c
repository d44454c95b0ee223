#include "cpu/mask.h"

#include "cpu/primitives/strips.h"
#include "cpu/primitives/vectorised.h"

SPECIALISED void copy_alpha(uint8_t *restrict out, const uint8_t *restrict in, int width,
                            int channels, int depth)
{
    for (int x = 0; x < width; x++)
        write_sample(out, x, read_sample(in, (x + 1) * channels - 1, depth), depth);
}

SPECIALISED void copy_greatest_colour(uint8_t *restrict out, const uint8_t *restrict in, int width,
                                      int channels, int depth)
{
    for (int x = 0; x < width; x++) {
        int greatest = 0;
        for (int c = 0; c < (channels < 3 ? 1 : 3); c++)
            greatest = MAX(greatest, read_sample(in, x * channels + c, depth));
        write_sample(out, x, greatest, depth);
    }
}

/* Comparing in the samples' own type lets the compiler take a whole vector of them at once. Adding
 * 1 wraps the top level round to 0, which leaves it out of that maximum. */
#define RANGE_FUNCTION(name, type)                                                         \
    static void name(struct mask_levels *levels, const void *row, int width)               \
    {                                                                                      \
        type least = (type)levels->least, greatest = (type)levels->greatest;               \
        type greatest_plus_1 = (type)(levels->greatest_below_top + 1);                     \
        for (int x = 0; x < width; x++) {                                                  \
            const type level = ((const type *)row)[x], plus_1 = (type)(level + 1);         \
            least = MIN(least, level);                                                     \
            greatest = MAX(greatest, level);                                               \
            greatest_plus_1 = MAX(greatest_plus_1, plus_1);                                \
        }                                                                                  \
        *levels = (struct mask_levels){least, greatest, greatest_plus_1 - 1, levels->top}; \
    }

RANGE_FUNCTION(widen_by_bytes, uint8_t)
RANGE_FUNCTION(widen_by_words, uint16_t)

static bool fill_mask(const struct image *mask, const struct image *picture, bool by_alpha,
                      struct mask_levels *levels, struct work *work)
{
    const struct shape shape = picture->shape;
    struct pace pace = {work, 0};
    *levels = (struct mask_levels){.least = shape_top(shape), .top = shape_top(shape)};
    for (int y = 0; y < shape.height; y++) {
        uint8_t *out = image_row(mask, y);
        if (by_alpha)
            WITH_LAYOUT(shape, copy_alpha, out, image_row(picture, y), shape.width);
        else if (shape.channels > 1)
            WITH_LAYOUT(shape, copy_greatest_colour, out, image_row(picture, y), shape.width);
        (shape.depth == 8 ? widen_by_bytes : widen_by_words)(levels, out, shape.width);
        if (!pace_continue(&pace, shape_row_bytes(shape)))
            return false;
    }
    return true;
}

bool mask_from_picture(const struct image *mask, const struct image *picture,
                       struct mask_levels *levels, struct work *work)
{
    if (shape_has_alpha(picture->shape)) {
        if (!fill_mask(mask, picture, true, levels, work))
            return false;
        if (levels->least <= levels->top / 2)
            return true;
    }
    return fill_mask(mask, picture, false, levels, work);
}
