#include "codec/colour_set.h"

#include "codec/byte_order.h"

void colours_of_row(const struct image *picture, int x, int y, int count, uint32_t *out)
{
    const size_t channels = (size_t)picture->shape.channels;
    const uint8_t *in = image_row(picture, y) + (size_t)x * channels;
    const uint32_t no_alpha = shape_has_alpha(picture->shape) ? 0 : UINT8_MAX;
    /* Reading four bytes of three is safe: an image has spare bytes after its last row. */
    for (int i = 0; channels >= 3 && i < count; i++, in += channels)
        out[i] = load_le32(in) | no_alpha << 24;
    for (int i = 0; channels < 3 && i < count; i++, in += channels)
        out[i] = colour_from(in[0], in[0], in[0], in[channels - 1] | no_alpha);
}
