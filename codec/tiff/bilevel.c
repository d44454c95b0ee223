#include "codec/tiff/bilevel.h"

#include <string.h>

#include "codec/byte_order.h"

/* Takes eight grey pixels at a time, and returns how many it has packed. */
static int pack_grey(const uint8_t *row, int width, uint8_t *out)
{
    const uint64_t low_bits = 0x0101010101010101, gather = 0x8040201008040201;
    int x = 0;
    for (; x + 8 <= width; x += 8) {
        const uint64_t levels = load_le64(row + x), white = levels & low_bits;
        if (levels != white * UINT8_MAX)
            break;
        out[x / 8] = (uint8_t) ~(white * gather >> 56);
    }
    return x;
}

static bool pack_row(const uint8_t *row, struct shape shape, uint8_t *out)
{
    memset(out, 0, (size_t)bilevel_shape(shape).width);
    const int colours = shape_colours(shape);
    for (int x = shape.channels == 1 ? pack_grey(row, shape.width, out) : 0; x < shape.width; x++) {
        const uint8_t *pixel = row + (size_t)x * (size_t)shape.channels;
        const uint8_t level = pixel[0] ? UINT8_MAX : 0;
        if (pixel[0] != level || pixel[colours / 2] != level || pixel[colours - 1] != level ||
            (shape_has_alpha(shape) && pixel[colours] != UINT8_MAX))
            return false;
        out[x / 8] |= (uint8_t)(!level << (7 - x % 8));
    }
    return true;
}

bool bilevel_pack(const struct image *picture, const struct image *bits, struct work *work)
{
    for (int y = 0; y < picture->shape.height; y++)
        if (!work_continue(work) ||
            !pack_row(image_row(picture, y), picture->shape, image_row(bits, y)))
            return false;
    return true;
}
