/* JPEG in the device's table of encoders: the kernels make the scan, and the host the rest. */
#include "gpu/runtime/codec.h"

#include <string.h>

#include "gpu/jpeg/encoder.h"
#include "gpu/runtime/check.h"

/* How the writer's file is divided and, if it keeps its source's blocks, quantised. */
struct file_plan {
    struct jpeg_frame frame, source;
    struct jpeg_layout kept;
};

/* False if only the host can write it. */
static bool plan_file(struct file_plan *plan, const struct writer *writer)
{
    if (!writer->options.keeps_blocks) {
        const int side = jpeg_subsamples_chroma(writer->shape, writer->options.quality) ? 2 : 1;
        plan->frame = jpeg_frame_of(writer->shape, side, side);
        return true;
    }
    const struct reader *reader = writer->source;
    struct jpeg_headers headers;
    if (!jpeg_read_plain_headers(&headers, &plan->source, reader->file, reader->info.shape))
        return false;
    plan->frame = jpeg_frame_of(writer->shape, plan->source.luma_columns, plan->source.luma_rows);
    return jpeg_read_layout(&plan->kept, &headers, &plan->source) &&
           jpeg_layout_can_be_encoded(&plan->kept);
}

static size_t working_bytes(const struct writer *writer)
{
    struct file_plan plan;
    return plan_file(&plan, writer) ? gpu_jpeg_encoder_scratch_bytes(&plan.frame) : 0;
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
    const bool keeps_blocks = writer->options.keeps_blocks;
    struct file_plan plan = {0};
    if (!plan_file(&plan, writer) || (keeps_blocks && !task->kept))
        return cudaSuccess;
    struct jpeg_head head;
    if (!jpeg_make_head(&head, writer, keeps_blocks ? &plan.kept : NULL))
        return cudaErrorMemoryAllocation;
    const struct gpu_jpeg_encoder encoder = {task->picture, plan.frame, task->working, stream->id};
    const struct gpu_jpeg_source source = {task->kept, plan.source.mcu_blocks, task->marks,
                                           writer->options.turn};
    RETURN_IF_FAILED(keeps_blocks ? gpu_jpeg_launch_kept_tiles(&encoder, &head, &source)
                                  : gpu_jpeg_launch_tiles(&encoder, &head));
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
