/* WebP by libwebp. A lossy picture's alpha is a lossless picture of its own, which libwebp would
 * code with no way to stop it; so that is a second call here, and the container is ours. */
#include <webp/encode.h>

#include "codec/parse.h"
#include "codec/webp/container.h"
#include "codec/webp/webp.h"

enum {
    /* On photographs, within 3% of the default method's size in under half its time. */
    LOSSY_METHOD = 2,
    LOSSLESS_EFFORT = 25,
    /* Lossless method 1 is a tenth smaller than 0, but its pauses grow too far apart. */
    MOST_PIXELS_FOR_METHOD_1 = 4200000,
    VP8L_HEAD_BYTES = 5, /* The signature and the sides, which an ALPH chunk leaves out. */
    ALPH_LOSSLESS = 1,
};

enum part { PART_LOSSY_COLOUR, PART_LOSSLESS_ALPHA, PART_LOSSLESS_ALL };

static int lossless_method(struct shape shape)
{
    return shape_pixels(shape) <= MOST_PIXELS_FOR_METHOD_1;
}

/* libwebp documents no bounds. These are its peaks on noise, rounded up. */
size_t webp_write_bytes(const struct writer *writer, unsigned threads)
{
    const struct shape shape = writer->shape;
    const struct file_options *options = &writer->options;
    const struct colour_info *colour = writer->colour;
    (void)threads;
    const size_t pixels = round_up((size_t)shape.width, 16) * round_up((size_t)shape.height, 16);
    const size_t lossless = 4 * MIB + pixels * (lossless_method(shape) ? 48 : 36);
    const size_t lossy =
        MIB + pixels * ((options->quality <= 90 ? 7 : 13) + (shape.channels == 1 ? 4 : 0));
    return colour->icc.size + (options->lossless || shape_has_alpha(shape) ? lossless : lossy);
}

static int on_progress(int percent, const WebPPicture *picture)
{
    (void)percent;
    return work_continue(picture->user_data);
}

static void fill_argb_row(uint32_t *out, const uint8_t *in, struct shape shape, enum part part)
{
    const int blue = shape_colours(shape) - 1, green = blue / 2;
    for (int x = 0; x < shape.width; x++, in += shape.channels) {
        const uint32_t alpha = shape_has_alpha(shape) ? in[shape.channels - 1] : 255;
        /* Alpha is read from green; as grey, the other channels cost nothing. */
        if (part == PART_LOSSLESS_ALPHA)
            out[x] = 0xff000000 | alpha * 0x010101;
        else
            out[x] = alpha << 24 | (uint32_t)(in[0] << 16 | in[green] << 8 | in[blue]);
    }
}

static bool import(WebPPicture *picture, const struct image *image, enum part part)
{
    if (part == PART_LOSSY_COLOUR && image->shape.channels == 3)
        return WebPPictureImportRGB(picture, image->pixels, (int)image->stride);
    picture->use_argb = true;
    if (!WebPPictureAlloc(picture))
        return false;
    for (int y = 0; y < picture->height; y++) {
        if (!work_continue(picture->user_data))
            return false;
        fill_argb_row(picture->argb + (size_t)y * (size_t)picture->argb_stride, image_row(image, y),
                      image->shape, part);
    }
    if (part != PART_LOSSY_COLOUR)
        return true;
    /* Alpha weighs the chroma and says which colour is hidden, and is then left out. */
    if (!WebPPictureARGBToYUVA(picture, WEBP_YUV420))
        return false;
    WebPCleanupTransparentArea(picture);
    picture->colorspace = WEBP_YUV420;
    picture->a = NULL;
    return true;
}

static bool fail_encoder(WebPEncodingError code, struct work *work, struct error *error)
{
    if (!work_continue(work))
        return fail_stopped(error);
    if (code == VP8_ENC_ERROR_PARTITION0_OVERFLOW || code == VP8_ENC_ERROR_PARTITION_OVERFLOW ||
        code == VP8_ENC_ERROR_FILE_TOO_BIG)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the result has more detail than WebP can hold; lower the quality, resize it "
                    "or choose another format");
    return fail_out_of_memory(error);
}

/* Writes a whole file of one chunk. */
static bool encode_part(const struct image *image, enum part part, int quality, struct work *work,
                        WebPMemoryWriter *writer, struct error *error)
{
    WebPConfig config;
    WebPPicture picture;
    if (!WebPConfigInit(&config) || !WebPPictureInit(&picture))
        return fail(error, ERROR_INTERNAL, "libwebp is not the version that blurd was built for");
    config.lossless = config.exact = part != PART_LOSSY_COLOUR;
    config.quality = (float)(config.lossless ? LOSSLESS_EFFORT : quality);
    config.method = config.lossless ? lossless_method(image->shape) : LOSSY_METHOD;
    picture.width = image->shape.width;
    picture.height = image->shape.height;
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = writer;
    picture.progress_hook = on_progress;
    picture.user_data = work;

    const bool encoded = (import(&picture, image, part) && WebPEncode(&config, &picture)) ||
                         fail_encoder(picture.error_code, work, error);
    WebPPictureFree(&picture);
    return encoded;
}

struct chunk {
    const char *type;
    struct bytes payload; /* An empty chunk is left out. */
};

static bool write_container(const struct chunk *chunks, size_t count, struct buffer *file,
                            struct error *error)
{
    size_t capacity = WEBP_FILE_HEAD_BYTES, size = WEBP_FILE_HEAD_BYTES;
    for (size_t i = 0; i < count; i++)
        capacity += WEBP_CHUNK_HEAD_BYTES + chunks[i].payload.size + 1;
    uint8_t *out = memory_alloc(capacity);
    if (!out)
        return fail_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        const struct bytes payload = chunks[i].payload;
        if (payload.size == 0)
            continue;
        memcpy(out + size, chunks[i].type, 4);
        store_le32(out + size + 4, (uint32_t)payload.size);
        memcpy(out + size + WEBP_CHUNK_HEAD_BYTES, payload.data, payload.size);
        size += WEBP_CHUNK_HEAD_BYTES + payload.size;
        if (size % 2 == 1)
            out[size++] = 0;
    }
    static const uint8_t head[WEBP_FILE_HEAD_BYTES] = {
        'R', 'I', 'F', 'F', [8] = 'W', 'E', 'B', 'P'};
    memcpy(out, head, sizeof head);
    store_le32(out + 4, (uint32_t)(size - WEBP_CHUNK_HEAD_BYTES));
    *file = (struct buffer){out, size};
    return true;
}

static struct bytes only_payload(const WebPMemoryWriter *writer)
{
    const uint8_t *chunk = writer->mem + WEBP_FILE_HEAD_BYTES;
    return (struct bytes){chunk + WEBP_CHUNK_HEAD_BYTES, load_le32(chunk + 4)};
}

/* Turns a lossless file into an ALPH payload, in place. */
static struct bytes alpha_payload(const WebPMemoryWriter *writer)
{
    if (writer->size == 0)
        return (struct bytes){0};
    writer->mem[WEBP_FILE_HEAD_BYTES + WEBP_CHUNK_HEAD_BYTES + VP8L_HEAD_BYTES - 1] = ALPH_LOSSLESS;
    return bytes_from(only_payload(writer), VP8L_HEAD_BYTES - 1);
}

bool webp_write(struct writer *writer, const struct image *image, struct work *work,
                struct error *error)
{
    const struct file_options *options = &writer->options;
    const struct colour_info *colour = writer->colour;
    struct buffer *file = &writer->file;
    const struct shape shape = image->shape;
    struct bytes profile = {0};
    if (shape_colours(shape) == 3) /* WebP stores grey as RGB. */
        profile = colour_profile_for(colour, shape);
    const bool alpha_apart = shape_has_alpha(shape) && !options->lossless;
    uint8_t vp8x[VP8X_BYTES] = {(profile.size ? VP8X_HAS_PROFILE : 0) |
                                (shape_has_alpha(shape) ? VP8X_HAS_ALPHA : 0)};
    store_le24(vp8x + VP8X_WIDTH, (uint32_t)shape.width - 1);
    store_le24(vp8x + VP8X_HEIGHT, (uint32_t)shape.height - 1);

    WebPMemoryWriter pixels, alpha;
    WebPMemoryWriterInit(&pixels);
    WebPMemoryWriterInit(&alpha);
    bool encoded =
        (!alpha_apart || encode_part(image, PART_LOSSLESS_ALPHA, 0, work, &alpha, error)) &&
        encode_part(image, options->lossless ? PART_LOSSLESS_ALL : PART_LOSSY_COLOUR,
                    options->quality, work, &pixels, error);
    if (encoded) {
        const struct chunk chunks[] = {
            {"VP8X", {vp8x, profile.size || alpha_apart ? sizeof vp8x : 0}},
            {"ICCP", profile},
            {"ALPH", alpha_payload(&alpha)},
            {options->lossless ? "VP8L" : "VP8 ", only_payload(&pixels)},
        };
        encoded = write_container(chunks, COUNT_OF(chunks), file, error);
    }
    WebPMemoryWriterClear(&pixels);
    WebPMemoryWriterClear(&alpha);
    return encoded;
}
