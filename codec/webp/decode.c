/* A WebP picture, or an animation's first frame on its canvas, by libwebp. */
#include "codec/webp/header.h"
#include "codec/webp/webp.h"

/* libwebp's decoder cannot be stopped, but it returns when it runs out of data. So it is shown a
 * little more at a time, with work_continue() in between. */
static bool decode_in_slices(WebPIDecoder *decoder, const struct webp_file *webp, struct work *work,
                             struct error *error)
{
    enum { SLICE_PIXELS = 1 << 17, MOST_SLICES = 256 };
    /* No pixel comes out until all of the alpha is there, so only the colour is sliced. */
    struct bytes colour = webp->bitstream;
    if (HAS_AT(colour, 0, "ALPH"))
        colour = bytes_from(colour, webp_chunk_bytes(colour.data));
    const size_t pixels = (size_t)webp->place.width * (size_t)webp->place.height;
    const size_t slices = MIN(div_up(pixels, SLICE_PIXELS), MOST_SLICES);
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

bool webp_read(struct reader *reader, const struct image *frame, struct work *work,
               struct error *error)
{
    const struct webp_file *webp = reader->state;
    const struct shape shape = frame->shape;
    if (webp->place.width < shape.width || webp->place.height < shape.height)
        memset(frame->pixels, 0, shape_bytes(shape));
    const size_t offset =
        (size_t)webp->place.y * frame->stride + (size_t)webp->place.x * (size_t)shape.channels;
    WebPIDecoder *decoder =
        WebPINewRGB(shape_has_alpha(shape) ? MODE_RGBA : MODE_RGB, frame->pixels + offset,
                    shape_bytes(shape) - offset, (int)frame->stride);
    if (!decoder)
        return fail_out_of_memory(error);
    const bool decoded = decode_in_slices(decoder, webp, work, error);
    WebPIDelete(decoder);
    return decoded;
}
