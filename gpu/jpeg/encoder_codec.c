/* JPEG in the device's table of encoders: the kernels make the scan, and the host the rest. */
#include "gpu/runtime/codec.h"

#include <string.h>

#include "gpu/jpeg/encoder.h"
#include "gpu/runtime/check.h"

static size_t working_bytes(const struct writer *writer)
{
    return gpu_jpeg_encoder_scratch_bytes(writer->shape, writer->options.quality);
}

/* The kernel writes straight into the stream's pinned memory, so most files cost one wait and no
 * copy on the device. */
static cudaError_t fetch_part(const struct gpu_jpeg_encoder *encoder, struct job_stream *stream,
                              size_t start)
{
    const struct scan_part part = {stream->pinned, start, STREAM_PINNED_BYTES};
    RETURN_IF_FAILED(gpu_jpeg_launch_scan(encoder, part, &stream->report->file_size));
    return cudaStreamSynchronize(stream->id);
}

static cudaError_t encode(const struct encoder_task *task)
{
    struct writer *writer = task->writer;
    struct job_stream *stream = task->stream;
    struct jpeg_head head;
    if (!jpeg_make_head(&head, writer))
        return cudaErrorMemoryAllocation;
    const struct gpu_jpeg_encoder encoder = {task->picture, writer->options.quality, task->working,
                                             stream->id};
    RETURN_IF_FAILED(gpu_jpeg_launch_tiles(&encoder, &head));
    RETURN_IF_FAILED(fetch_part(&encoder, stream, 0));

    const size_t size = stream->report->file_size;
    uint8_t *scan = size ? jpeg_surround_scan(writer, &head, size) : NULL;
    for (size_t done = 0; scan && done < size; done += STREAM_PINNED_BYTES) {
        if (done > 0)
            RETURN_IF_FAILED(fetch_part(&encoder, stream, done));
        memcpy(scan + done, stream->pinned, MIN(size - done, STREAM_PINNED_BYTES));
    }
    return cudaSuccess;
}

const struct device_encoder jpeg_device_encoder = {
    .format = "jpeg",
    .working_bytes = working_bytes,
    .encode = encode,
};
