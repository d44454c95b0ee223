/* BMP pixels: indexed, run-length coded, 24-bit, or with bit masks. */
#include "codec/bmp/bmp.h"
#include "codec/bmp/header.h"

/* The byte after a count of zero in run-length coded data. */
enum escape { END_OF_ROW, END_OF_PICTURE, MOVE }; /* Higher values count literal pixels. */

/* One channel of a 16- or 32-bit pixel. `pixel >> shift & bit_mask` is its top 8 bits or fewer,
 * and `levels` scales those to the range from 0 to 255. */
struct channel {
    uint32_t bit_mask;
    int shift;
    uint8_t levels[256];
};

/* Row `y` in the file's order. */
static uint8_t *stored_row(const struct bmp_file *bmp, const struct image *image, int y)
{
    return image_row(image, bmp->top_down ? y : image->shape.height - 1 - y);
}

static void channel_init(struct channel *channel, uint32_t bit_mask)
{
    *channel = (struct channel){0};
    if (bit_mask == 0)
        return;
    channel->shift = __builtin_ctz(bit_mask) + MAX(__builtin_popcount(bit_mask) - 8, 0);
    channel->bit_mask = bit_mask >> channel->shift;
    for (uint32_t value = 0; value <= channel->bit_mask; value++)
        channel->levels[value] = (uint8_t)(value * 255 / channel->bit_mask);
}

/* Returns all the pixels ORed together, which shows whether any has alpha. */
static uint32_t unpack_row(const struct bmp_file *bmp, const struct channel *restrict channels,
                           const uint8_t *in, uint8_t *restrict out)
{
    uint32_t seen = 0;
    for (size_t x = 0; x < (size_t)bmp->shape.width; x++) {
        const uint32_t pixel = bmp->bits == 16 ? load_le16(in + 2 * x) : load_le32(in + 4 * x);
        for (int c = 0; c < bmp->shape.channels; c++)
            *out++ = channels[c].levels[pixel >> channels[c].shift & channels[c].bit_mask];
        seen |= pixel;
    }
    return seen;
}

static void make_opaque(const struct image *image)
{
    for (int y = 0; y < image->shape.height; y++)
        for (int x = 0; x < image->shape.width; x++)
            image_row(image, y)[4 * x + 3] = 255;
}

static bool decode_rows(const struct bmp_file *bmp, const struct image *image, struct work *work,
                        struct error *error)
{
    const struct shape shape = bmp->shape;
    const size_t stride = bmp_stride(shape.width, bmp->bits);
    const size_t unpadded = div_up((size_t)shape.width * (size_t)bmp->bits, 8);
    if (bmp->pixels.size < stride * (size_t)(shape.height - 1) + unpadded)
        return fail_cut_short(error, "BMP");

    struct channel channels[4];
    for (size_t c = 0; c < COUNT_OF(channels); c++)
        channel_init(&channels[c], bmp->bit_masks[c]);
    uint32_t seen = 0;
    for (int y = 0; y < shape.height; y++) {
        if (!work_continue(work))
            return fail_stopped(error);
        const uint8_t *in = bmp->pixels.data + (size_t)y * stride;
        uint8_t *out = stored_row(bmp, image, y);
        if (bmp->bits <= 8)
            palette_expand(&bmp->palette, in, bmp->bits, shape.width, out, 3);
        else if (bmp->bits == 24)
            reverse_triples(in, unpadded, out);
        else
            seen |= unpack_row(bmp, channels, in, out);
    }
    /* Viewers take alpha that is zero throughout for alpha that was never written. */
    if (shape_has_alpha(shape) && !(seen & bmp->bit_masks[3]))
        make_opaque(image);
    return true;
}

/* Where a run-length coded picture has got to. */
struct cursor {
    const struct bmp_file *bmp;
    const struct image *image;
    int x, y;
};

/* Pixels past the row's end are dropped: some programs code its padding too. */
static void put_pixels(struct cursor *cursor, const uint8_t *indices, int count)
{
    const struct bmp_file *bmp = cursor->bmp;
    count = MIN(count, bmp->shape.width - cursor->x);
    if (count > 0)
        palette_expand(&bmp->palette, indices, bmp->bits, count,
                       stored_row(bmp, cursor->image, cursor->y) + 3 * (size_t)cursor->x, 3);
    cursor->x += count;
}

/* Pixels that are jumped over take the palette's first colour. */
static void move_to(struct cursor *cursor, int x, int y)
{
    static const uint8_t zeros[256];
    const struct shape shape = cursor->bmp->shape;
    for (; cursor->y < shape.height; cursor->x = 0, cursor->y++) {
        const int end = cursor->y < y ? shape.width : MIN(x, shape.width);
        while (cursor->x < end)
            put_pixels(cursor, zeros, MIN(end - cursor->x, (int)sizeof zeros));
        if (cursor->y == y)
            break;
    }
}

/* Decodes the run-length code that starts `codes`, and returns its size; 0 if it is cut short. */
static size_t obey(struct cursor *cursor, struct bytes codes)
{
    if (codes.size < 2)
        return 0;
    const int count = codes.data[0], value = codes.data[1];
    if (count > 0) {
        uint8_t run[256];
        memset(run, value, (size_t)count);
        put_pixels(cursor, run, count);
        return 2;
    }
    if (value == END_OF_ROW || value == END_OF_PICTURE) {
        move_to(cursor, 0, value == END_OF_ROW ? cursor->y + 1 : cursor->bmp->shape.height);
        return 2;
    }
    const size_t size = value == MOVE ? 4 : 2 + div_up((size_t)value * cursor->bmp->bits, 8);
    if (size > codes.size)
        return 0;
    if (value == MOVE)
        move_to(cursor, cursor->x + codes.data[2], cursor->y + codes.data[3]);
    else
        put_pixels(cursor, codes.data + 2, value);
    /* Literals are padded to an even size, but those that end the file need not be. */
    return round_up(size, 2);
}

static bool decode_runs(const struct bmp_file *bmp, const struct image *image, struct work *work,
                        struct error *error)
{
    enum { CODES_BETWEEN_CHECKS = 256 };
    struct cursor cursor = {.bmp = bmp, .image = image};
    struct bytes codes = bmp->pixels;
    const int last = bmp->shape.height - 1;
    const size_t final_zeros = trailing_run(codes, 0);
    for (size_t i = 0; cursor.y < last || (cursor.y == last && cursor.x < bmp->shape.width); i++) {
        if (i % CODES_BETWEEN_CHECKS == 0 && !work_continue(work))
            return fail_stopped(error);
        /* Zeros that fill up a cut file would read as codes for empty rows. */
        const bool only_padding = cursor.x == 0 && codes.size <= final_zeros;
        const size_t size = only_padding ? 0 : obey(&cursor, codes);
        if (size == 0)
            return fail_cut_short(error, "BMP");
        codes = bytes_from(codes, size);
    }
    return true;
}

bool bmp_read(struct reader *reader, const struct image *frame, struct work *work,
              struct error *error)
{
    const struct bmp_file *bmp = reader->state;
    return (bmp->run_length ? decode_runs : decode_rows)(bmp, frame, work, error);
}
