/* Uncompressed, bottom-up BMP: grey through a palette, RGB in 24 bits, and alpha in 32. */
#include "codec/bmp/bmp.h"
#include "codec/bmp/header.h"

enum { GREY_LEVELS = 256, INTENT_PERCEPTUAL = 4 };

struct layout {
    int bits;
    struct bytes profile;
    struct density density;
    size_t header_size, stride;
    size_t pixels_at, profile_at, end;
};

static struct layout lay_out(struct shape shape, const struct colour_info *colour)
{
    struct layout layout = {.bits = shape_has_alpha(shape) ? 32 : 8 * shape.channels,
                            .density = colour->density};
    layout.profile = colour_rgb_profile(colour); /* Even a grey palette is made of RGB colours. */
    /* More programs read the old header, so it serves wherever it can. */
    layout.header_size = layout.bits == 32 || layout.profile.size ? BMP_V5_HEADER : BMP_INFO_HEADER;
    layout.stride = bmp_stride(shape.width, layout.bits);
    layout.pixels_at =
        BMP_HEADER_SIZE + layout.header_size + (layout.bits == 8 ? 4 * GREY_LEVELS : 0);
    layout.profile_at = layout.pixels_at + layout.stride * (size_t)shape.height;
    layout.end = layout.profile_at + layout.profile.size;
    return layout;
}

size_t bmp_write_bytes(const struct writer *writer, unsigned threads)
{
    (void)threads;
    return lay_out(writer->shape, writer->colour).end;
}

static void write_header(uint8_t *out, struct shape shape, const struct layout *layout)
{
    memset(out, 0, layout->pixels_at);
    out[0] = 'B';
    out[1] = 'M';
    store_le32(out + BMP_FILE_SIZE, (uint32_t)layout->end);
    store_le32(out + BMP_PIXELS_OFFSET, (uint32_t)layout->pixels_at);
    store_le32(out + BMP_HEADER_SIZE, (uint32_t)layout->header_size);
    store_le32(out + BMP_WIDTH, (uint32_t)shape.width);
    store_le32(out + BMP_HEIGHT, (uint32_t)shape.height);
    store_le16(out + BMP_PLANES, 1);
    store_le16(out + BMP_BITS, (uint32_t)layout->bits);
    store_le32(out + BMP_PIXELS_SIZE, (uint32_t)(layout->profile_at - layout->pixels_at));
    store_le32(out + BMP_DENSITY_X, layout->density.x);
    store_le32(out + BMP_DENSITY_Y, layout->density.y);
    if (layout->bits == 8) {
        store_le32(out + BMP_COLOURS_USED, GREY_LEVELS);
        for (size_t level = 0; level < GREY_LEVELS; level++)
            memset(out + BMP_HEADER_SIZE + layout->header_size + 4 * level, (int)level, 3);
    }
    if (layout->bits == 32) {
        static const uint32_t bit_masks[] = {0xff0000, 0xff00, 0xff, 0xff000000};
        store_le32(out + BMP_COMPRESSION, BMP_BITFIELDS);
        for (size_t c = 0; c < COUNT_OF(bit_masks); c++)
            store_le32(out + BMP_BIT_MASKS + 4 * c, bit_masks[c]);
    }
    if (layout->header_size == BMP_V5_HEADER) {
        store_le32(out + BMP_COLOUR_SPACE,
                   layout->profile.size ? BMP_SPACE_EMBEDDED : BMP_SPACE_SRGB);
        store_le32(out + BMP_INTENT, INTENT_PERCEPTUAL);
    }
    if (layout->profile.size) {
        store_le32(out + BMP_PROFILE_OFFSET, (uint32_t)(layout->profile_at - BMP_HEADER_SIZE));
        store_le32(out + BMP_PROFILE_SIZE, (uint32_t)layout->profile.size);
        memcpy(out + layout->profile_at, layout->profile.data, layout->profile.size);
    }
}

/* Vectorised, since `colours` is a constant in each call. */
static inline void write_bgra(uint8_t *restrict out, const uint8_t *in, size_t pixels, int colours)
{
    for (size_t x = 0; x < pixels; x++, in += colours + 1) {
        *out++ = in[colours - 1];
        *out++ = in[colours / 2];
        *out++ = in[0];
        *out++ = in[colours];
    }
}

static void write_row(uint8_t *restrict out, const uint8_t *in, struct shape shape)
{
    if (shape.channels == 1) {
        memcpy(out, in, (size_t)shape.width);
        return;
    }
    if (shape.channels == 2)
        write_bgra(out, in, (size_t)shape.width, 1);
    else if (shape.channels == 3)
        reverse_triples(in, shape_row_bytes(shape), out);
    else
        write_bgra(out, in, (size_t)shape.width, 3);
}

bool bmp_write(struct writer *writer, const struct image *frame, struct work *work,
               struct error *error)
{
    const struct shape shape = frame->shape;
    const struct layout layout = lay_out(shape, writer->colour);
    uint8_t *block = memory_alloc(layout.end);
    if (!block)
        return fail_out_of_memory(error);
    write_header(block, shape, &layout);
    for (int y = 0; y < shape.height; y++) {
        if (!work_continue(work)) {
            memory_free(block);
            return fail_stopped(error);
        }
        uint8_t *row = block + layout.pixels_at + (size_t)y * layout.stride;
        store_le32(row + layout.stride - 4, 0); /* Padding must not show what memory held. */
        write_row(row, image_row(frame, shape.height - 1 - y), shape);
    }
    writer->file = (struct buffer){block, layout.end};
    return true;
}
