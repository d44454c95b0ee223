/* A WebP picture, or an animation's first frame on its canvas, by libwebp. */
#include <webp/decode.h>

#include "codec/parse.h"
#include "codec/webp/container.h"
#include "codec/webp/webp.h"

enum { ANMF_HEAD_BYTES = 16, ANMF_X = 0, ANMF_Y = 3, FEATURES_LOSSLESS = 2 };

struct webp_file {
    struct shape shape;
    struct rect frame;
    struct bytes bitstream; /* The frame's chunks: VP8L, or VP8 after any ALPH. */
    WebPBitstreamFeatures features;
    size_t animation_frames;
    struct bytes vp8x, iccp, exif; /* Payloads, or empty. */
};

static bool next_chunk(struct bytes *rest, struct bytes *payload)
{
    if (rest->size < WEBP_CHUNK_HEAD_BYTES ||
        load_le32(rest->data + 4) > rest->size - WEBP_CHUNK_HEAD_BYTES)
        return false;
    *payload = (struct bytes){rest->data + WEBP_CHUNK_HEAD_BYTES, load_le32(rest->data + 4)};
    *rest = bytes_from(*rest, WEBP_CHUNK_HEAD_BYTES + round_up(payload->size, 2));
    return true;
}

static bool holds_pixels(struct bytes chunk)
{
    return HAS_AT(chunk, 0, "VP8 ") || HAS_AT(chunk, 0, "VP8L") || HAS_AT(chunk, 0, "ANMF");
}

/* `chunk` runs from a chunk's type to the end of its padding. */
static void note_chunk(struct webp_file *webp, struct bytes chunk, struct bytes payload)
{
    if (HAS_AT(chunk, 0, "VP8X") && payload.size >= VP8X_BYTES) {
        webp->vp8x = payload;
    } else if (HAS_AT(chunk, 0, "ICCP")) {
        webp->iccp = payload;
    } else if (HAS_AT(chunk, 0, "EXIF")) {
        webp->exif = payload;
    } else if (HAS_AT(chunk, 0, "ANMF")) {
        if (webp->animation_frames++ > 0 || payload.size < ANMF_HEAD_BYTES)
            return;
        webp->frame.x = 2 * (int)load_le24(payload.data + ANMF_X);
        webp->frame.y = 2 * (int)load_le24(payload.data + ANMF_Y);
        webp->bitstream = bytes_from(payload, ANMF_HEAD_BYTES);
    } else if (webp->bitstream.size == 0 && HAS_AT(chunk, 0, "ALPH")) {
        webp->bitstream.data = chunk.data;
    } else if (webp->bitstream.size == 0 && holds_pixels(chunk)) {
        if (!webp->bitstream.data || HAS_AT(chunk, 0, "VP8L"))
            webp->bitstream.data = chunk.data;
        webp->bitstream.size = (size_t)(chunk.data + chunk.size - webp->bitstream.data);
    }
}

static bool read_chunks(struct bytes file, struct webp_file *webp, struct error *error)
{
    const size_t claimed = WEBP_CHUNK_HEAD_BYTES + (size_t)load_le32(file.data + 4);
    const bool cut = file.size < claimed;
    file.size = MIN(file.size, claimed);
    struct bytes rest = bytes_from(file, WEBP_FILE_HEAD_BYTES), payload;
    for (const uint8_t *start = rest.data; next_chunk(&rest, &payload); start = rest.data)
        note_chunk(webp, (struct bytes){start, (size_t)(rest.data - start)}, payload);

    /* A still picture can do without the metadata that follows it. */
    if (holds_pixels(rest) || (cut && (webp->animation_frames > 0 || webp->bitstream.size == 0)))
        return fail_cut_short(error, "WebP");
    return webp->bitstream.size > 0 || fail_damaged(error, "WebP", "it has no pixel data");
}

static bool read_headers(struct bytes file, struct webp_file *webp, struct error *error)
{
    *webp = (struct webp_file){0};
    if (!read_chunks(file, webp, error))
        return false;
    if (WebPGetFeatures(webp->bitstream.data, webp->bitstream.size, &webp->features) !=
        VP8_STATUS_OK)
        return fail_damaged(error, "WebP", "its frame header is malformed");
    struct rect *frame = &webp->frame;
    int width = frame->width = webp->features.width, height = frame->height = webp->features.height;
    if (webp->vp8x.size > 0) {
        width = 1 + (int)load_le24(webp->vp8x.data + VP8X_WIDTH);
        height = 1 + (int)load_le24(webp->vp8x.data + VP8X_HEIGHT);
    }
    const bool covers = frame->width == width && frame->height == height;
    if (frame->x + frame->width > width || frame->y + frame->height > height ||
        (!covers && webp->animation_frames == 0))
        return fail_damaged(error, "WebP", "its frame does not fit its canvas");
    webp->shape.channels = covers && !webp->features.has_alpha ? 3 : 4;
    webp->shape.depth = 8;
    return set_sides(&webp->shape, "WebP", (uint64_t)width, (uint64_t)height, error);
}

/* Lossless coding, which a lossy frame's alpha uses too, keeps the whole picture as ARGB, up to
 * three more at a sixteenth of its size, and Huffman tables: libwebp writes up to 2600 sets. */
static size_t scratch_bytes(const struct webp_file *webp)
{
    const size_t width = (size_t)webp->frame.width, pixels = width * (size_t)webp->frame.height;
    const size_t rows = 256 * KIB + 256 * width;
    const size_t lossless = pixels * 4 + pixels * 3 / 4 + MIN(1 + pixels / 64, 2600U) * 12 * KIB;
    if (webp->features.format == FEATURES_LOSSLESS)
        return rows + lossless;
    const size_t first_partition = MIN(webp->bitstream.size, 512 * KIB); /* It is copied. */
    return rows + first_partition + (webp->features.has_alpha ? pixels + lossless : 0);
}

bool webp_open(struct reader *reader, struct error *error)
{
    struct bytes file = reader->file;
    struct source_info *info = &reader->info;
    struct webp_file webp;
    if (!read_headers(file, &webp, error))
        return false;
    info->shape = webp.shape;
    info->animated = webp.animation_frames > 1;
    info->browsers_ignore_orientation = true;
    info->orientation = exif_orientation(webp.exif);
    info->scratch_bytes = scratch_bytes(&webp);
    return colour_keep_profile(&info->colour, webp.iccp, error);
}

/* The decoder returns when it runs out of data, so it is shown a little more at a time. */
static bool decode_in_slices(WebPIDecoder *decoder, const struct webp_file *webp, struct work *work,
                             struct error *error)
{
    enum { SLICE_PIXELS = 1 << 17, MOST_SLICES = 256 };
    /* No pixel comes out until all of the alpha is there. */
    struct bytes colour = webp->bitstream, alpha;
    if (HAS_AT(colour, 0, "ALPH"))
        next_chunk(&colour, &alpha);
    const size_t slices = MIN(div_up(shape_pixels(webp->shape), SLICE_PIXELS), MOST_SLICES);
    VP8StatusCode status = VP8_STATUS_SUSPENDED;
    for (size_t i = 1; i <= slices && status == VP8_STATUS_SUSPENDED; i++) {
        if (!work_continue(work))
            return fail_stopped(error);
        const size_t withheld = colour.size * (slices - i) / slices;
        status = WebPIUpdate(decoder, webp->bitstream.data, webp->bitstream.size - withheld);
    }
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return fail_out_of_memory(error);
    return status == VP8_STATUS_OK ||
           fail_damaged(error, "WebP", "its pixel data is malformed or ends early");
}

bool webp_read(struct reader *reader, const struct image *image, struct work *work,
               struct error *error)
{
    const struct bytes file = reader->file;
    struct webp_file webp;
    if (!read_headers(file, &webp, error))
        return false;
    const struct shape shape = image->shape;
    if (webp.frame.width < shape.width || webp.frame.height < shape.height)
        memset(image->pixels, 0, shape_bytes(shape));
    const size_t offset =
        (size_t)webp.frame.y * image->stride + (size_t)webp.frame.x * (size_t)shape.channels;
    WebPIDecoder *decoder =
        WebPINewRGB(shape_has_alpha(shape) ? MODE_RGBA : MODE_RGB, image->pixels + offset,
                    shape_bytes(shape) - offset, (int)image->stride);
    if (!decoder)
        return fail_out_of_memory(error);
    const bool decoded = decode_in_slices(decoder, &webp, work, error);
    WebPIDelete(decoder);
    return decoded;
}
