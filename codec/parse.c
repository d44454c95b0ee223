#include "codec/parse.h"

#include <inttypes.h>

size_t trailing_run(struct bytes bytes, uint8_t value)
{
    /* Padding can run to many megabytes, so most of it is compared a block at a time. */
    uint8_t block[256];
    memset(block, value, sizeof block);
    size_t end = bytes.size;
    while (end >= sizeof block && memcmp(bytes.data + end - sizeof block, block, sizeof block) == 0)
        end -= sizeof block;
    while (end > 0 && bytes.data[end - 1] == value)
        end--;
    return bytes.size - end;
}

/* Sample `index` of a row that packs 1, 2, 4 or 8 `bits` to a sample, high bits first. */
static unsigned packed_sample(const uint8_t *row, size_t index, int bits)
{
    const size_t bit = index * (size_t)bits;
    return row[bit / 8] >> (8 - bits - (int)(bit % 8)) & ((1U << bits) - 1);
}

void palette_init(struct palette *palette)
{
    memset(palette, 0, sizeof *palette);
    for (size_t i = 0; i < COUNT_OF(palette->colours); i++)
        palette->colours[i][3] = 255;
}

void palette_expand(const struct palette *palette, const uint8_t *indices, int bits, int count,
                    uint8_t *out, int channels)
{
    /* Copying four bytes is one instruction, and the next pixels overwrite any spare ones. The last
     * three pixels are copied exactly, so that nothing is written past the row. */
    const size_t step = (size_t)channels, roomy = (size_t)MAX(count - 3, 0);
    if (bits == 8) {
        for (size_t x = 0; x < roomy; x++)
            memcpy(out + x * step, palette->colours[indices[x]], 4);
    } else {
        for (size_t x = 0; x < roomy; x++)
            memcpy(out + x * step, palette->colours[packed_sample(indices, x, bits)], 4);
    }
    for (size_t x = roomy; x < (size_t)count; x++)
        memcpy(out + x * step, palette->colours[packed_sample(indices, x, bits)], step);
}

bool set_sides(struct shape *shape, const char *format, uint64_t width, uint64_t height,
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

struct density density_of(double x, double y, double metres)
{
    x = x / metres + 0.5;
    y = y / metres + 0.5;
    const bool plausible = x >= 1 && x <= INT32_MAX && y >= 1 && y <= INT32_MAX;
    return plausible ? (struct density){(uint32_t)x, (uint32_t)y} : (struct density){0};
}

bool fail_damaged(struct error *error, const char *format, const char *reason)
{
    return fail(error, ERROR_CORRUPT_IMAGE, "the %s file is damaged: %s", format, reason);
}

bool fail_cut_short(struct error *error, const char *format)
{
    return fail(error, ERROR_CORRUPT_IMAGE, "the %s file is cut short; part of it is missing",
                format);
}
