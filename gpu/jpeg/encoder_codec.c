/* JPEG in the device's table of encoders. */
#include "gpu/runtime/codec.h"

#include <string.h>

#include "codec/byte_order.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/segments.h"
#include "gpu/jpeg/encoder.h"
#include "gpu/runtime/check.h"

static struct jpeg_encoder *encoder; /* NULL without nvJPEG. */

static size_t open_encoder(size_t memory)
{
    encoder = jpeg_encoder_open(memory / 4);
    return encoder ? memory / 4 : 0;
}

static void close_encoder(void)
{
    jpeg_encoder_close(encoder);
    encoder = NULL;
}

static size_t working_bytes(const struct writer *writer)
{
    return jpeg_encoder_takes(encoder, writer->shape) ? shape_bytes(writer->shape) : 0;
}

/* Leaves writer->file empty if nvJPEG cannot encode the picture. The ICC profile is inserted after
 * SOI, and after the JFIF segment if there is one. */
static cudaError_t encode(struct writer *writer, struct image picture, struct job_stream *stream,
                          uint8_t *working)
{
    size_t size = 0;
    if (!jpeg_encoder_run(encoder, working, shape_bytes(picture.shape), &size, picture,
                          writer->options.quality, stream->id))
        return cudaSuccess;
    const struct bytes profile = colour_profile_for(writer->colour, picture.shape);
    const size_t gap = jpeg_icc_segments_size(profile);
    writer->file = (struct buffer){memory_alloc(gap + size), gap + size};
    if (!writer->file.data)
        return cudaErrorMemoryAllocation;
    uint8_t *file = writer->file.data, *coded = file + gap;
    RETURN_IF_FAILED(stream_download(stream, coded, working, size));
    const size_t opening = coded[3] == MARKER_APP0 ? 4 + (size_t)load_be16(coded + 4) : 2;
    memmove(file, coded, opening);
    jpeg_write_icc_segments(file + opening, profile);
    if (opening > 2)
        jpeg_write_density(file, writer->colour->density);
    return cudaSuccess;
}

const struct device_encoder jpeg_device_encoder = {
    .format = "jpeg",
    .open = open_encoder,
    .close = close_encoder,
    .working_bytes = working_bytes,
    .encode = encode,
};
