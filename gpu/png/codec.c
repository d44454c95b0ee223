/* PNG in the device's table of codecs: the kernels make the IDAT chunks, and the host the rest. */
#include "gpu/runtime/codec.h"

#include "codec/png/container.h"
#include "gpu/png/encoder.h"
#include "gpu/runtime/arena.h"
#include "gpu/runtime/check.h"

static size_t working_bytes(const struct writer *writer)
{
    if (writer->options.compression != COMPRESSION_FAST)
        return 0;
    return arena_size(gpu_png_bound(writer->shape)) + gpu_png_scratch_bytes(writer->shape);
}

static cudaError_t encode(const struct encoder_task *task)
{
    struct writer *writer = task->writer;
    struct job_stream *stream = task->stream;
    const struct image picture = task->picture;
    uint8_t *chunks = task->working, *scratch = chunks + arena_size(gpu_png_bound(picture.shape));
    RETURN_IF_FAILED(
        gpu_png_launch(chunks, &stream->report->file_size, picture, scratch, stream->id));
    RETURN_IF_FAILED(cudaStreamSynchronize(stream->id));

    const size_t size = stream->report->file_size;
    struct buffer *file = &writer->file;
    file->data = memory_alloc(png_head_bound(writer->colour) + size + PNG_TAIL_BYTES);
    const size_t head = file->data ? png_write_head(file->data, picture.shape, writer->colour) : 0;
    if (head == 0)
        return cudaErrorMemoryAllocation;
    png_write_tail(file->data + head + size);
    file->size = head + size + PNG_TAIL_BYTES;
    return stream_download(stream, file->data + head, chunks, size);
}

const struct device_encoder png_device_encoder = {
    .format = "png",
    .working_bytes = working_bytes,
    .encode = encode,
};
