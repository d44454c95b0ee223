/* WebP by libwebp.
 *
 * A lossy picture's alpha is stored as a lossless picture of its own. libwebp would code that with
 * no way to stop it, so here it is a second call to the encoder, which can be stopped. */
#include <webp/encode.h>

#include "codec/webp/container.h"
#include "codec/webp/frame.h"
#include "codec/webp/webp.h"

enum {
    /* On photographs, within 3% of the default method's size in under half its time. The
     * device's encoder comes within about 1 dB of it at the same quality. */
    LOSSY_METHOD = 2,
    LOSSLESS_EFFORT = 25,
    /* Lossless method 1 makes files a tenth smaller than method 0. But on a larger picture than
     * this it goes too long between its checks for a stop. Even method 0 checks only about once a
     * second at 36 megapixels, and less often above, and holds up a short job for as long. */
    MOST_PIXELS_FOR_METHOD_1 = 4200000,
};

enum part { PART_LOSSY_COLOUR, PART_LOSSLESS_ALPHA, PART_LOSSLESS_ALL };

static int lossless_method(struct shape shape)
{
    return shape_pixels(shape) <= MOST_PIXELS_FOR_METHOD_1;
}

/* libwebp documents no bounds. These are its peaks on noise, rounded up. The file is wrapped
 * later, and takes less than the encoder has freed by then, apart from its profile. The device's
 * encoder needs less still: two copies of the file. */
size_t webp_write_bytes(const struct writer *writer, unsigned threads)
{
    const struct shape shape = writer->shape;
    (void)threads;
    const size_t pixels = round_up((size_t)shape.width, 16) * round_up((size_t)shape.height, 16);
    const size_t lossless = 4 * MIB + pixels * (lossless_method(shape) ? 48 : 36);
    const size_t lossy =
        MIB + pixels * ((writer->options.quality <= 90 ? 7 : 13) + (shape.channels == 1 ? 4 : 0));
    return writer->colour->icc.size + colour_metadata_bytes(writer->colour) +
           (writer->options.lossless || shape_has_alpha(shape) ? lossless : lossy);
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
        /* A decoder takes alpha from green. Red and blue cost nothing if they equal it. */
        if (part == PART_LOSSLESS_ALPHA)
            out[x] = 0xff000000 | alpha * 0x010101;
        else if (part == PART_LOSSY_COLOUR && alpha == 0)
            out[x] = 0; /* libwebp would keep its chroma, and one pixel of each clear area. */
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
    /* Alpha weights the averaging of chroma, and lets hidden areas be flattened so that they cost
     * less. It is then removed from the picture, since it is coded apart. */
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
                        WebPMemoryWriter *out, struct error *error)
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
    picture.custom_ptr = out;
    picture.progress_hook = on_progress;
    picture.user_data = work;

    const bool encoded = (import(&picture, image, part) && WebPEncode(&config, &picture)) ||
                         fail_encoder(picture.error_code, work, error);
    WebPPictureFree(&picture);
    return encoded;
}

static struct bytes only_payload(const WebPMemoryWriter *file)
{
    const uint8_t *chunk = file->mem + WEBP_FILE_HEAD_BYTES;
    return (struct bytes){chunk + WEBP_CHUNK_HEAD_BYTES, load_le32(chunk + 4)};
}

/* A VP8L chunk starts with a signature, the sides and a flag for alpha. */
enum { VP8L_HEAD_BYTES = 5, VP8L_HAS_ALPHA = 0x10 };

/* An ALPH chunk has, in place of all that, one byte that says how it is coded. */
static struct bytes as_alpha_payload(WebPMemoryWriter *file)
{
    enum { LOSSLESS = 1 };
    const struct bytes payload = bytes_from(only_payload(file), VP8L_HEAD_BYTES - 1);
    file->mem[payload.data - file->mem] = LOSSLESS;
    return payload;
}

static bool wrap(struct writer *writer, const WebPMemoryWriter *pixels, WebPMemoryWriter *alpha)
{
    struct webp_payloads payloads = {.lossless = writer->options.lossless,
                                     .pixels = only_payload(pixels)};
    if (alpha->size)
        payloads.alpha = as_alpha_payload(alpha);
    payloads.has_alpha = payloads.lossless
                             ? payloads.pixels.data[VP8L_HEAD_BYTES - 1] & VP8L_HAS_ALPHA
                             : alpha->size > 0;
    return webp_wrap(writer, &payloads);
}

static bool complete_draft(struct writer *writer, const struct image *frame, struct work *work,
                           struct error *error)
{
    const struct bytes draft = {writer->draft.data, writer->draft.size};
    struct webp_payloads payloads = {.has_alpha = true,
                                     .alpha = {draft.data, writer->draft_alpha_bytes},
                                     .pixels = bytes_from(draft, writer->draft_alpha_bytes)};
    WebPMemoryWriter alpha;
    WebPMemoryWriterInit(&alpha);
    bool written = encode_part(frame, PART_LOSSLESS_ALPHA, 0, work, &alpha, error);
    if (written) {
        const struct bytes rival = as_alpha_payload(&alpha);
        payloads.alpha = rival.size < payloads.alpha.size ? rival : payloads.alpha;
        written = webp_wrap(writer, &payloads) || fail_out_of_memory(error);
    }
    WebPMemoryWriterClear(&alpha);
    memory_free(writer->draft.data);
    writer->draft = (struct buffer){0};
    return written;
}

bool webp_write(struct writer *writer, const struct image *frame, struct work *work,
                struct error *error)
{
    if (writer->draft.data)
        return complete_draft(writer, frame, work, error);
    const struct file_options *options = &writer->options;
    const bool alpha_apart = shape_has_alpha(frame->shape) && !options->lossless;
    WebPMemoryWriter pixels, alpha;
    WebPMemoryWriterInit(&pixels);
    WebPMemoryWriterInit(&alpha);
    const bool written =
        (!alpha_apart || encode_part(frame, PART_LOSSLESS_ALPHA, 0, work, &alpha, error)) &&
        encode_part(frame, options->lossless ? PART_LOSSLESS_ALL : PART_LOSSY_COLOUR,
                    options->quality, work, &pixels, error) &&
        (wrap(writer, &pixels, &alpha) || fail_out_of_memory(error));
    WebPMemoryWriterClear(&pixels);
    WebPMemoryWriterClear(&alpha);
    return written;
}
