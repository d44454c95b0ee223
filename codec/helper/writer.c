/* Writes a file through the helper. */
#include "codec/colour/cicp.h"
#include "codec/helper/remote.h"
#include "codec/tiff/bilevel.h"

/* For a library's tables, and its threads' stacks. */
#define LIBRARY_BYTES (32 * MIB)

/* AV1 codes whole blocks, and its encoder keeps a wide border around the picture. */
enum { BLOCK_SIDE = 16, BORDER = 192 };

static struct shape padded(struct shape shape, int pixels)
{
    shape.width += pixels;
    shape.height += pixels;
    return shape;
}

static bool may_be_jpeg_page(const struct writer *writer)
{
    const struct shape shape = writer->shape;
    return writer->options.jpeg_page && shape.depth == 8 && !shape_has_alpha(shape) &&
           shape.width <= codec_named("jpeg")->holds.max_side;
}

static size_t most_file_bytes(const struct writer *writer)
{
    const double picture = (double)shape_bytes(padded(writer->shape, BLOCK_SIDE));
    /* Noise at quality 100 takes up to 160 bytes for a JPEG's block of 64. */
    const double pictures =
        may_be_jpeg_page(writer) ? 2.5 : writer->options.codec->remote->file_pictures;
    return (size_t)(pictures * picture) + writer->colour->icc.size + 64 * KIB;
}

static size_t worker_bytes(const struct writer *writer)
{
    return LIBRARY_BYTES + most_file_bytes(writer) +
           writer->options.codec->remote->encode_pixel_bytes *
               shape_pixels(padded(writer->shape, BORDER));
}

static bool may_be_fax(const struct writer *writer)
{
    return writer->options.fax && writer->shape.depth == 8;
}

size_t remote_write_bytes(const struct writer *writer, unsigned threads)
{
    (void)threads;
    return call_bytes(worker_bytes(writer)) + most_file_bytes(writer) +
           (may_be_fax(writer) ? shape_bytes(bilevel_shape(writer->shape)) : 0);
}

static bool fail_bad_file(const struct writer *writer, struct error *error)
{
    return fail(error, ERROR_INTERNAL, "the %s encoder did not make such a file",
                writer->options.codec->title);
}

static bool receive_file(struct writer *writer, struct call *call, struct work *work,
                         struct error *error)
{
    uint64_t size;
    if (!call_receive(call, &size, sizeof size, work, error))
        return false;
    if (size > most_file_bytes(writer))
        return fail_bad_file(writer, error);
    uint8_t *data = memory_alloc(size);
    const bool received =
        (data || fail_out_of_memory(error)) && call_receive(call, data, size, work, error) &&
        (writer->options.codec->sniff((struct bytes){data, size}) || fail_bad_file(writer, error));
    if (received)
        writer->file = (struct buffer){data, size};
    else
        memory_free(data);
    return received;
}

static bool write_rows(struct writer *writer, const struct image *rows, bool bilevel,
                       struct work *work, struct error *error)
{
    const struct codec *codec = writer->options.codec;
    const struct colour_info *colour = writer->colour;
    /* If the source has both code points and a profile, the code points count. In the result a
     * profile would override them, so it is left out. */
    const bool by_cicp = colour->has_cicp && codec->holds.cicp;
    const struct bytes profile =
        by_cicp || bilevel ? (struct bytes){0} : colour_profile_for(colour, writer->shape);
    const struct helper_request request = {
        .task = HELPER_ENCODE,
        .format = codec->remote->id,
        .memory_bytes = worker_bytes(writer),
        .threads = remote_threads(work),
        .shape = writer->shape,
        .profile_bytes = profile.size,
        .most_file_bytes = most_file_bytes(writer),
        .primaries = by_cicp ? colour->cicp[0] : CICP_PRIMARIES_SRGB,
        .transfer = by_cicp ? colour->cicp[1] : CICP_TRANSFER_SRGB,
        .density = colour->density,
        .quality = writer->options.quality,
        .lossless = writer->options.lossless,
        .small = writer->options.compression == COMPRESSION_SMALL,
        .bilevel = bilevel,
        .jpeg_page = !bilevel && may_be_jpeg_page(writer),
        .page = writer->page,
    };
    struct call call;
    const bool written =
        call_start(&call, codec->title, request, (struct call_input){profile, rows}, error) &&
        receive_file(writer, &call, work, error);
    call_end(&call);
    return written;
}

bool remote_write(struct writer *writer, const struct image *frame, struct work *work,
                  struct error *error)
{
    struct image bits = {0};
    if (may_be_fax(writer) && !image_alloc(&bits, bilevel_shape(frame->shape), error))
        return false;
    const bool bilevel = bits.pixels && bilevel_pack(frame, &bits, work);
    const bool written = write_rows(writer, bilevel ? &bits : frame, bilevel, work, error);
    image_free(&bits);
    return written;
}
