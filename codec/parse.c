#include "codec/parse.h"

#include <inttypes.h>

#include "codec/formats.h"

void palette_init(struct palette *palette)
{
    memset(palette, 0, sizeof *palette);
    for (size_t i = 0; i < COUNT_OF(palette->colours); i++)
        palette->colours[i][3] = 255;
}

void palette_expand(const struct palette *palette, const uint8_t *indices, int bits, int count,
                    uint8_t *out, int channels)
{
    /* Four bytes are one move, and the next pixel overwrites any spare one. */
    const size_t last = (size_t)count - 1, step = (size_t)channels;
    if (bits == 8) {
        for (size_t x = 0; x < last; x++)
            memcpy(out + x * step, palette->colours[indices[x]], 4);
    } else {
        for (size_t x = 0; x < last; x++)
            memcpy(out + x * step, palette->colours[packed_sample(indices, x, bits)], 4);
    }
    memcpy(out + last * step, palette->colours[packed_sample(indices, last, bits)], step);
}

bool set_sides(struct shape *shape, enum format format, uint64_t width, uint64_t height,
               struct error *error)
{
    if (width == 0 || height == 0)
        return fail_damaged(error, format, "its width or height is zero");
    if (width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the image is %" PRIu64 "x%" PRIu64 "; a side may be at most %d pixels", width,
                    height, IMAGE_MAX_SIDE);
    shape->width = (int)width;
    shape->height = (int)height;
    return true;
}

bool fail_damaged(struct error *error, enum format format, const char *reason)
{
    return fail(error, ERROR_CORRUPT_IMAGE, "the %s file is damaged: %s", format_title(format),
                reason);
}

bool fail_cut_short(struct error *error, enum format format)
{
    return fail(error, ERROR_CORRUPT_IMAGE, "the %s file is cut short; send all of it",
                format_title(format));
}
