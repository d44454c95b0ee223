/* PNG pixels: inflate, unfilter in bands, and widen whatever is not already the image's layout. */
#include "codec/png/decode.h"

#include "codec/png/inflate.h"
#include "codec/png/unfilter.h"

/* A grid of pixels that is stored as a picture of its own: where it starts, and its spacing. An
 * interlaced (Adam7) file has seven, and any other file has one. */
struct sub_image {
    int x, y, x_step, y_step;
};

static const struct sub_image whole_picture[] = {{0, 0, 1, 1}};
static const struct sub_image adam7[] = {{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4},
                                         {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};

struct decoder {
    const struct png_file *png;
    const struct image *image;
    struct work *work;
    struct png_inflater inflater;
    struct palette palette;
    /* One block: the row above a band, a row of widened pixels, and the band unless it can go
     * straight into the image. */
    uint8_t *above, *widened, *band;
};

static size_t sub_images_of(const struct png_file *png, const struct sub_image **sub_images)
{
    *sub_images = png->interlaced ? adam7 : whole_picture;
    return png->interlaced ? COUNT_OF(adam7) : COUNT_OF(whole_picture);
}

/* A sub-image with no columns has no rows either, not even their filter bytes. */
static struct shape sub_image_shape(struct sub_image sub, struct shape shape)
{
    shape.width = (shape.width - sub.x + sub.x_step - 1) / sub.x_step;
    shape.height = shape.width ? (shape.height - sub.y + sub.y_step - 1) / sub.y_step : 0;
    return shape;
}

static size_t band_stride(const struct png_file *png)
{
    return round_up(png_stored_row_bytes(png, png->shape.width), PNG_UNFILTER_OVERRUN);
}

static size_t band_rows(const struct png_file *png)
{
    return (size_t)MIN(png->shape.height, PNG_UNFILTER_ROWS);
}

static bool is_stored_as_decoded(const struct png_file *png)
{
    return png->bits == 8 && png->samples == png->shape.channels && !png->interlaced;
}

static size_t rows_block_bytes(const struct png_file *png)
{
    const size_t rows = 1 + (is_stored_as_decoded(png) ? 0 : band_rows(png));
    return rows * band_stride(png) + shape_stride(png->shape);
}

static struct png_stream_size stream_size(const struct png_file *png)
{
    struct png_stream_size size = {.piece = band_rows(png) * (1 + band_stride(png))};
    const struct sub_image *sub_images;
    for (size_t i = sub_images_of(png, &sub_images); i-- > 0;) {
        const struct shape shape = sub_image_shape(sub_images[i], png->shape);
        size.total += (size_t)shape.height * (1 + png_stored_row_bytes(png, shape.width));
    }
    return size;
}

/* For a file in which one colour stands for transparent. */
static void add_keyed_alpha(const struct png_file *png, const uint8_t *in, int width, uint8_t *out)
{
    const uint8_t *key = png->trns.data;
    if (png->bits == 8) {
        for (int x = 0; x < width; x++, in += 3, out += 4) {
            memcpy(out, in, 3);
            out[3] = in[0] == key[1] && in[1] == key[3] && in[2] == key[5] ? 0 : UINT8_MAX;
        }
        return;
    }
    uint16_t *sample = (uint16_t *)out;
    for (int x = 0; x < width; x++, in += png->trns.size) {
        for (size_t at = 0; at < png->trns.size; at += 2)
            *sample++ = load_be16(in + at);
        *sample++ = memcmp(in, key, png->trns.size) == 0 ? 0 : UINT16_MAX;
    }
}

static void widen_row(const struct decoder *decoder, const uint8_t *restrict in, int width,
                      uint8_t *restrict out)
{
    const struct png_file *png = decoder->png;
    const size_t samples = (size_t)width * (size_t)png->samples;
    if (png_uses_palette(png)) {
        palette_expand(&decoder->palette, in, png->bits, width, out, png->shape.channels);
    } else if (png->trns.size > 0) {
        add_keyed_alpha(png, in, width, out);
    } else if (png->bits == 16) {
        for (size_t i = 0; i < samples; i++)
            ((uint16_t *)out)[i] = load_be16(in + 2 * i);
    } else {
        memcpy(out, in, samples);
    }
}

static void place_row(const struct decoder *decoder, struct sub_image sub, const uint8_t *stored,
                      int width, int y)
{
    uint8_t *row = image_row(decoder->image, sub.y + y * sub.y_step);
    widen_row(decoder, stored, width, sub.x_step == 1 ? row : decoder->widened);
    if (sub.x_step == 1)
        return;
    const size_t size = (size_t)shape_pixel_bytes(decoder->image->shape);
    for (int x = 0; x < width; x++)
        memcpy(row + (size_t)(sub.x + x * sub.x_step) * size, decoder->widened + (size_t)x * size,
               size);
}

static bool decode_sub_image(struct decoder *decoder, struct sub_image sub, struct error *error)
{
    const struct png_file *png = decoder->png;
    const struct shape shape = sub_image_shape(sub, png->shape);
    const bool direct = is_stored_as_decoded(png);
    struct png_band band = {
        .above = decoder->above,
        .out_stride = direct ? decoder->image->stride : band_stride(png),
        .row_bytes = png_stored_row_bytes(png, shape.width),
        .pixel_bytes = (int)png_stored_row_bytes(png, 1),
    };
    memset(decoder->above, 0, band_stride(png));

    for (int y = 0; y < shape.height; y += band.rows) {
        if (!work_continue(decoder->work))
            return fail_stopped(error);
        band.rows = MIN(shape.height - y, PNG_UNFILTER_ROWS);
        band.out = direct ? image_row(decoder->image, y) : decoder->band;
        band.filtered =
            png_inflater_take(&decoder->inflater, (size_t)band.rows * (1 + band.row_bytes), error);
        if (!band.filtered)
            return false;
        if (!png_unfilter(&band, simd_best()))
            return fail_damaged(error, "PNG", "a row names an unknown filter");
        for (int i = 0; i < band.rows && !direct; i++)
            place_row(decoder, sub, band.out + (size_t)i * band.out_stride, shape.width, y + i);
        memcpy(decoder->above, band.out + (size_t)(band.rows - 1) * band.out_stride,
               band.row_bytes);
    }
    return true;
}

size_t png_decode_bytes(const struct png_file *png)
{
    return rows_block_bytes(png) + png_inflater_bytes(png, stream_size(png));
}

bool png_decode(const struct png_file *png, const struct image *frame, struct work *work,
                struct error *error)
{
    struct decoder decoder = {.png = png, .image = frame, .work = work};
    png_load_palette(png, &decoder.palette);
    decoder.above = memory_alloc(rows_block_bytes(png));
    if (!decoder.above)
        return fail_out_of_memory(error);
    decoder.widened = decoder.above + band_stride(png);
    decoder.band = decoder.widened + shape_stride(png->shape);

    bool sound =
        png_inflater_open(&decoder.inflater, png, stream_size(png), frame->pixels, work, error);
    const struct sub_image *sub_images;
    const size_t count = sub_images_of(png, &sub_images);
    for (size_t i = 0; sound && i < count; i++)
        sound = decode_sub_image(&decoder, sub_images[i], error);
    sound = sound && png_inflater_finish(&decoder.inflater, error);
    png_inflater_close(&decoder.inflater);
    memory_free(decoder.above);
    return sound;
}
