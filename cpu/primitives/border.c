#include "cpu/primitives/border.h"

#include "filter/plan/arithmetic.h"

struct stretch border_stretch(int i, int limit, int size, enum border border)
{
    const int index = border_index(i, size, border);
    if (index == i && i >= 0)
        return (struct stretch){index, 1, MIN(limit, size - index)};
    if (border == BORDER_CLAMP || border == BORDER_ZERO || size == 1)
        return (struct stretch){index, 0, i < 0 ? MIN(limit, -i) : limit};
    const int step = border == BORDER_WRAP ? 1 : border_index(i + 1, size, border) - index;
    const int length = step > 0 ? size - index : step < 0 ? index + 1 : 1;
    return (struct stretch){index, step, MIN(limit, length)};
}

static inline void copy_pixels(uint8_t *to, const uint8_t *from, struct stretch stretch,
                               ptrdiff_t bytes)
{
    for (ptrdiff_t i = 0; i < stretch.length; i++)
        memcpy(to + i * bytes, from + (stretch.index + i * stretch.step) * bytes, (size_t)bytes);
}

/* Each usual case has a constant pixel size, so that its memcpy() compiles to a move or two. */
static void copy_stretch(uint8_t *to, const uint8_t *row, struct stretch stretch, size_t bytes)
{
    if (stretch.index < 0)
        memset(to, 0, (size_t)stretch.length * bytes);
    else if (stretch.step == 1)
        memcpy(to, row + (size_t)stretch.index * bytes, (size_t)stretch.length * bytes);
    else if (bytes == 1)
        copy_pixels(to, row, stretch, 1);
    else if (bytes == 2)
        copy_pixels(to, row, stretch, 2);
    else if (bytes == 3)
        copy_pixels(to, row, stretch, 3);
    else if (bytes == 4)
        copy_pixels(to, row, stretch, 4);
    else if (bytes == 6)
        copy_pixels(to, row, stretch, 6);
    else if (bytes == 8)
        copy_pixels(to, row, stretch, 8);
    else
        copy_pixels(to, row, stretch, (int)bytes);
}

const uint8_t *bordered_pixels(const struct image *image, int x, int y, int count,
                               enum border border, uint8_t *spare)
{
    const size_t bytes = (size_t)shape_pixel_bytes(image->shape);
    y = border_index(y, image->shape.height, border);
    if (y < 0)
        return memset(spare, 0, (size_t)count * bytes);
    const uint8_t *row = image_row(image, y);
    if (x >= 0 && x + count <= image->shape.width)
        return row + (size_t)x * bytes;
    for (int done = 0; done < count;) {
        const struct stretch stretch =
            border_stretch(x + done, count - done, image->shape.width, border);
        copy_stretch(spare + (size_t)done * bytes, row, stretch, bytes);
        done += stretch.length;
    }
    return spare;
}
