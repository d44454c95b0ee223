#include "codec/helper/program/picture.h"

#include <stdlib.h>

#include "codec/helper/program/task.h"

/* A picture that is turned by a quarter is read down its columns. Producing several output rows
 * at once uses every byte of each cache line that this fetches. */
enum { BAND_ROWS = 32 };

struct walk {
    const uint8_t *corner;
    ptrdiff_t right, down; /* In bytes. */
};

void unpremultiply(void *row, size_t count, int channels, int depth)
{
    const uint32_t top = (1U << depth) - 1;
    const size_t step = (size_t)channels;
    for (size_t at = 0; at < count * step; at += step) {
        const uint32_t alpha = sample_at(row, at + step - 1, depth);
        if (alpha == 0 || alpha == top)
            continue;
        for (size_t i = at; i < at + step - 1; i++)
            set_sample(row, i, MIN((sample_at(row, i, depth) * top + alpha / 2) / alpha, top),
                       depth);
    }
}

/* `size` is a constant in the common calls, so the compiler inlines each pixel's memcpy(). */
static inline void gather_pixels(struct walk walk, int width, int rows, uint8_t *band, size_t size)
{
    const size_t row_bytes = (size_t)width * size;
    for (int left = 0; left < width; left += BAND_ROWS)
        for (int y = 0; y < rows; y++)
            for (int x = left; x < MIN(left + BAND_ROWS, width); x++)
                memcpy(band + (size_t)y * row_bytes + (size_t)x * size,
                       walk.corner + y * walk.down + x * walk.right, size);
}

static void gather(struct walk walk, int width, int rows, uint8_t *band, size_t size)
{
    if (walk.right == (ptrdiff_t)size) {
        for (int y = 0; y < rows; y++)
            band = mempcpy(band, walk.corner + y * walk.down, (size_t)width * size);
    } else if (size == 3) {
        gather_pixels(walk, width, rows, band, 3);
    } else if (size == 4) {
        gather_pixels(walk, width, rows, band, 4);
    } else {
        gather_pixels(walk, width, rows, band, size);
    }
}

static void drop_channels(void *row, size_t count, int channels, struct shape shape)
{
    const size_t from = (size_t)channels, to = (size_t)shape.channels;
    for (size_t x = 0; x < count; x++)
        for (size_t c = 0; c < to; c++) {
            const size_t source = c < (size_t)shape_colours(shape) ? c : from - 1;
            set_sample(row, x * to + c, sample_at(row, x * from + source, shape.depth),
                       shape.depth);
        }
}

bool picture_send(const struct picture *picture, struct view view, struct shape shape,
                  struct error *error)
{
    const ptrdiff_t size = picture->channels * shape.depth / 8, stride = (ptrdiff_t)picture->stride;
    uint8_t *band = task_alloc((size_t)size * (size_t)view.width * BAND_ROWS, error);
    if (!band)
        return false;
    const uint8_t *corner = picture->pixels + view.corner.x * size + view.corner.y * stride;
    struct walk walk = {.right = view.right.x * size + view.right.y * stride,
                        .down = view.down.x * size + view.down.y * stride};
    for (int y = 0; y < view.height; y += BAND_ROWS) {
        const int rows = MIN(BAND_ROWS, view.height - y);
        const size_t count = (size_t)view.width * (size_t)rows;
        walk.corner = corner + y * walk.down;
        gather(walk, view.width, rows, band, (size_t)size);
        if (picture->channels != shape.channels)
            drop_channels(band, count, picture->channels, shape);
        if (picture->premultiplied && shape_has_alpha(shape))
            unpremultiply(band, count, shape.channels, shape.depth);
        channel_write(band, count * (size_t)shape_pixel_bytes(shape));
    }
    free(band);
    return true;
}
