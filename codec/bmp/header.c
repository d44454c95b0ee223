#include "codec/bmp/header.h"

#include <stdlib.h>

/* Any version's header in the form of the fifth, with zeros for the fields that it lacks. */
struct header {
    uint8_t bytes[BMP_HEADER_SIZE + BMP_V5_HEADER];
    size_t size;
    size_t end; /* In the file, after any bit masks that follow the header. */
    bool os2;
};

static uint32_t field(const struct header *header, enum bmp_field at)
{
    return load_le32(header->bytes + at);
}

static bool copy_header(struct bytes file, struct header *header, struct error *error)
{
    if (file.size < BMP_WIDTH || file.size - BMP_HEADER_SIZE < file.data[BMP_HEADER_SIZE])
        return fail_cut_short(error, "BMP");
    const size_t size = header->size = file.data[BMP_HEADER_SIZE];
    if (size != BMP_CORE_HEADER && size < 16)
        return fail_damaged(error, "BMP", "its header has an unknown size");
    header->os2 = size < BMP_INFO_HEADER || size == 64;
    header->end = BMP_HEADER_SIZE + size;

    if (size == BMP_CORE_HEADER) { /* Its sides have 16 bits. */
        memcpy(header->bytes, file.data, BMP_WIDTH + 2);
        memcpy(header->bytes + BMP_HEIGHT, file.data + BMP_WIDTH + 2, 2);
        memcpy(header->bytes + BMP_PLANES, file.data + BMP_WIDTH + 4, 4);
        return true;
    }
    if (size == BMP_INFO_HEADER && file.data[BMP_COMPRESSION] == BMP_BITFIELDS)
        header->end += 3 * sizeof(uint32_t);
    if (size == BMP_INFO_HEADER && file.data[BMP_COMPRESSION] == BMP_ALPHA_BITFIELDS)
        header->end += 4 * sizeof(uint32_t);
    if (header->end > file.size)
        return fail_cut_short(error, "BMP");
    memcpy(header->bytes, file.data, MIN(header->end, sizeof header->bytes));
    return true;
}

static bool is_one_run_of_bits(uint32_t bit_mask)
{
    return ((bit_mask + (bit_mask & -bit_mask)) & bit_mask) == 0;
}

static bool read_coding(const struct header *header, struct bmp_file *bmp, struct error *error)
{
    const uint32_t compression = field(header, BMP_COMPRESSION);
    const int bits = bmp->bits = load_le16(header->bytes + BMP_BITS);
    if (compression == BMP_JPEG || compression == BMP_PNG || bits == 64 ||
        (header->os2 && compression == BMP_BITFIELDS))
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the image is a BMP with 64-bit pixels, or with JPEG, PNG or OS/2 compression "
                    "inside; use a plain BMP, or a PNG");

    const bool has_bit_masks = compression == BMP_BITFIELDS || compression == BMP_ALPHA_BITFIELDS;
    bmp->run_length =
        (compression == BMP_RLE8 && bits == 8) || (compression == BMP_RLE4 && bits == 4);
    const bool exists = bits == 16 || bits == 24 || bits == 32 ||
                        (!has_bit_masks && (bits == 1 || bits == 2 || bits == 4 || bits == 8));
    if (!exists || !(compression == BMP_PLAIN || has_bit_masks || bmp->run_length))
        return fail_damaged(error, "BMP", "its depth or compression does not exist");

    /* Without bit masks, spare bits are not alpha: many programs leave them at zero. */
    static const uint32_t bit_masks_555[4] = {0x7c00, 0x3e0, 0x1f},
                          bit_masks_888[4] = {0xff0000, 0xff00, 0xff};
    memcpy(bmp->bit_masks, bits == 16 ? bit_masks_555 : bit_masks_888, sizeof bmp->bit_masks);
    for (size_t c = 0; c < 4 && has_bit_masks && bits != 24; c++) {
        bmp->bit_masks[c] =
            load_le32(header->bytes + BMP_BIT_MASKS + 4 * c) & UINT32_MAX >> (32 - bits);
        if (!is_one_run_of_bits(bmp->bit_masks[c]))
            return fail_damaged(error, "BMP", "a channel's bit mask has gaps");
    }
    bmp->shape.channels = bmp->bit_masks[3] ? 4 : 3;
    bmp->shape.depth = 8;
    return true;
}

/* Reads any palette, and finds the pixels after it. */
static bool read_palette(struct bytes file, const struct header *header, struct bmp_file *bmp,
                         struct error *error)
{
    const size_t entry_bytes = header->size == BMP_CORE_HEADER ? 3 : 4;
    const size_t most = bmp->bits <= 8 ? (size_t)1 << bmp->bits : 0;
    const size_t used = field(header, BMP_COLOURS_USED);
    size_t count = used ? MIN(used, most) : most, offset = field(header, BMP_PIXELS_OFFSET);
    /* Some programs write an offset of zero, or one that does not count the palette. */
    if (offset == 0 || offset == header->end)
        offset = header->end + count * entry_bytes;
    if (offset < header->end)
        return fail_damaged(error, "BMP", "its pixels overlap its header");
    if (offset > file.size)
        return fail_cut_short(error, "BMP");
    bmp->pixels = bytes_from(file, offset);

    count = MIN(count, (offset - header->end) / entry_bytes);
    palette_init(&bmp->palette);
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < 3; c++)
            bmp->palette.colours[i][c] = file.data[header->end + i * entry_bytes + 2 - c];
    return true;
}

static bool read_header(struct bytes file, struct bmp_file *bmp, struct error *error)
{
    struct header header = {0};
    if (!copy_header(file, &header, error) || !read_coding(&header, bmp, error) ||
        !read_palette(file, &header, bmp, error))
        return false;

    if (field(&header, BMP_COLOUR_SPACE) == BMP_SPACE_EMBEDDED) {
        bmp->profile =
            bytes_from(file, BMP_HEADER_SIZE + (size_t)field(&header, BMP_PROFILE_OFFSET));
        bmp->profile.size = MIN(bmp->profile.size, field(&header, BMP_PROFILE_SIZE));
    }
    bmp->density = density_of(field(&header, BMP_DENSITY_X), field(&header, BMP_DENSITY_Y), 1);
    const int32_t width = (int32_t)field(&header, BMP_WIDTH);
    const int32_t height = (int32_t)field(&header, BMP_HEIGHT);
    if (width < 0)
        return fail_damaged(error, "BMP", "its width is negative");
    bmp->top_down = height < 0;
    return set_sides(&bmp->shape, "BMP", (uint64_t)width, (uint64_t)llabs(height), error);
}

bool bmp_open(struct reader *reader, struct error *error)
{
    struct bmp_file *bmp = reader->state;
    if (!read_header(reader->file, bmp, error))
        return false;
    reader->info.shape = bmp->shape;
    reader->info.colour.density = bmp->density;
    return colour_keep_profile(&reader->info.colour, bmp->profile, error);
}
