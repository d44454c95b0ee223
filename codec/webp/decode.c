/* One WebP frame's pixels, by libwebp. */
#include "codec/webp/frame.h"
#include "codec/webp/webp.h"

enum { FEATURES_LOSSLESS = 2 };

bool webp_check_frame(struct webp_frame *frame, uint32_t canvas_width, uint32_t canvas_height,
                      struct error *error)
{
    if (WebPGetFeatures(frame->bitstream.data, frame->bitstream.size, &frame->features) !=
        VP8_STATUS_OK)
        return fail_damaged(error, "WebP", "its frame header is malformed");
    struct rect *place = &frame->place;
    place->width = frame->features.width;
    place->height = frame->features.height;
    /* webp_decode() would write outside the canvas if these were false, so they are checked here
     * and not left to the demuxer. */
    if ((uint32_t)(place->x + place->width) > canvas_width ||
        (uint32_t)(place->y + place->height) > canvas_height)
        return fail_damaged(error, "WebP", "its frame does not fit its canvas");
    return true;
}

/* Lossless coding, which a lossy frame's alpha uses too, keeps the whole picture as ARGB, up to
 * three transform images of a sixteenth its size, and sets of Huffman tables. libwebp's own encoder
 * writes at most 2600 sets. A file made for the purpose can have up to 65536, and then takes more
 * than this. */
size_t webp_decode_bytes(const struct webp_frame *frame)
{
    const size_t width = (size_t)frame->place.width, pixels = width * (size_t)frame->place.height;
    const size_t rows = 256 * KIB + 256 * width;
    const size_t lossless = pixels * 4 + pixels * 3 / 4 + MIN(1 + pixels / 64, 2600U) * 12 * KIB;
    if (frame->features.format == FEATURES_LOSSLESS)
        return rows + lossless;
    const size_t first_partition = MIN(frame->bitstream.size, 512 * KIB); /* It is copied. */
    return rows + first_partition + (frame->features.has_alpha ? pixels + lossless : 0);
}

/* libwebp's decoder cannot be stopped, but it returns when it runs out of data. So it is shown a
 * little more at a time, with work_continue() in between. */
static bool decode_in_slices(WebPIDecoder *decoder, const struct webp_frame *frame,
                             struct work *work, struct error *error)
{
    enum { SLICE_PIXELS = 1 << 17, MOST_SLICES = 256 };
    /* No pixel comes out until all of the alpha is there, so only the colour is sliced. */
    struct bytes colour = frame->bitstream;
    if (HAS_AT(colour, 0, "ALPH"))
        colour = bytes_from(colour, webp_chunk_bytes(colour.data));
    const size_t pixels = (size_t)frame->place.width * (size_t)frame->place.height;
    const size_t slices = MIN(div_up(pixels, SLICE_PIXELS), MOST_SLICES);
    VP8StatusCode status = VP8_STATUS_SUSPENDED;
    for (size_t i = 1; i <= slices && status == VP8_STATUS_SUSPENDED; i++) {
        if (!work_continue(work))
            return fail_stopped(error);
        const size_t withheld = colour.size * (slices - i) / slices;
        status = WebPIUpdate(decoder, frame->bitstream.data, frame->bitstream.size - withheld);
    }
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return fail_out_of_memory(error);
    return status == VP8_STATUS_OK ||
           fail_damaged(error, "WebP", "its pixel data is malformed or ends early");
}

bool webp_decode(const struct webp_frame *frame, const struct image *canvas, struct work *work,
                 struct error *error)
{
    const struct shape shape = canvas->shape;
    const size_t offset =
        (size_t)frame->place.y * canvas->stride + (size_t)frame->place.x * (size_t)shape.channels;
    WebPIDecoder *decoder =
        WebPINewRGB(shape_has_alpha(shape) ? MODE_RGBA : MODE_RGB, canvas->pixels + offset,
                    shape_bytes(shape) - offset, (int)canvas->stride);
    if (!decoder)
        return fail_out_of_memory(error);
    const bool decoded = decode_in_slices(decoder, frame, work, error);
    WebPIDelete(decoder);
    return decoded;
}

bool webp_read(struct reader *reader, const struct image *frame, struct work *work,
               struct error *error)
{
    const struct webp_frame *first = &((const struct webp_file *)reader->state)->first;
    if (first->place.width < frame->shape.width || first->place.height < frame->shape.height)
        memset(frame->pixels, 0, shape_bytes(frame->shape));
    return webp_decode(first, frame, work, error);
}
