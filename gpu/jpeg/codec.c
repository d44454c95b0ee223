/* JPEG in the device's table of codecs. */
#include "gpu/runtime/codec.h"

#include <stdlib.h>
#include <string.h>

#include "codec/byte_order.h"
#include "codec/jpeg/metadata.h"
#include "codec/jpeg/segments.h"
#include "gpu/jpeg/decoder.h"
#include "gpu/jpeg/encoder.h"
#include "gpu/runtime/arena.h"
#include "gpu/runtime/check.h"

/* Below this, the host decodes a JPEG sooner than the device's kernels can start. */
#define LEAST_PIXELS ((size_t)1 << 16)

struct unpacked_jpeg {
    struct gpu_file file;
    struct jpeg_scan scan;
};

static size_t unpack_bytes(const struct reader *reader)
{
    return shape_pixels(reader->info.shape) < LEAST_PIXELS ? 0 : jpeg_scan_bytes(reader->file.size);
}

static struct gpu_file *unpack(const struct reader *reader, struct work *work)
{
    (void)work;
    struct unpacked_jpeg *jpeg = malloc(sizeof *jpeg);
    if (!jpeg || !jpeg_scan_read(&jpeg->scan, reader->file, reader->info.shape)) {
        free(jpeg);
        return NULL;
    }
    jpeg->file.working_bytes =
        arena_size(jpeg->scan.size) + gpu_jpeg_scratch_bytes(&jpeg->scan.frame);
    return &jpeg->file;
}

static void discard(struct gpu_file *file)
{
    jpeg_scan_free(&((struct unpacked_jpeg *)file)->scan);
    free(file);
}

static cudaError_t decode(const struct gpu_file *file, struct image target,
                          struct job_stream *stream, uint8_t *working)
{
    const struct jpeg_scan *scan = &((const struct unpacked_jpeg *)file)->scan;
    RETURN_IF_FAILED(stream_upload(stream, working, scan->block, scan->size));
    return gpu_jpeg_launch(&(struct gpu_jpeg){
        .scan = scan,
        .block = working,
        .scratch = working + arena_size(scan->size),
        .target = target,
        .doubtful = &stream->report->doubtful,
        .stream = stream->id,
    });
}

const struct device_decoder jpeg_device_decoder = {
    .format = "jpeg",
    .unpack_bytes = unpack_bytes,
    .unpack = unpack,
    .discard = discard,
    .decode = decode,
};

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
    return cudaSuccess;
}

const struct device_encoder jpeg_device_encoder = {
    .format = "jpeg",
    .open = open_encoder,
    .close = close_encoder,
    .working_bytes = working_bytes,
    .encode = encode,
};
