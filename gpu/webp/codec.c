/* Lossy WebP in the device's table of encoders: the kernels make the payloads, and the host wraps
 * them. */
#include "gpu/runtime/codec.h"

#include <string.h>

#include "codec/webp/container.h"
#include "gpu/runtime/check.h"
#include "gpu/webp/encoder.h"

/* Measured on an H100 and its host. A step is one macroblock's turn in the wavefront. */
#define FIXED_SECONDS 250e-6
#define STEP_SECONDS 16e-6
#define HOST_MACROBLOCK_SECONDS 13e-6 /* Twice that or more with alpha. */

static double seconds(const struct writer *writer)
{
    const size_t columns = div_up((size_t)writer->shape.width, 16);
    const size_t rows = div_up((size_t)writer->shape.height, 16);
    return FIXED_SECONDS + STEP_SECONDS * (double)(columns + MIN(columns, 2) * (rows - 1));
}

static size_t count_macroblocks(struct shape shape)
{
    return div_up((size_t)shape.width, 16) * div_up((size_t)shape.height, 16);
}

/* So it is for a picture that is tiny, or too thin to have many macroblocks under way at once. */
static bool host_is_quicker(const struct writer *writer)
{
    const struct shape shape = writer->shape;
    const size_t macroblocks = count_macroblocks(shape);
    return HOST_MACROBLOCK_SECONDS * (double)macroblocks * (shape_has_alpha(shape) ? 2 : 1) <
           seconds(writer);
}

static size_t working_bytes(const struct writer *writer)
{
    if (writer->options.lossless || host_is_quicker(writer))
        return 0;
    return gpu_webp_scratch_bytes(writer->shape, writer->options.quality);
}

/* Ramps, patterns and text repeat in ways that only libwebp's longer search finds. That matters
 * where the colours are nearly flat (half a byte a macroblock is the least), so that a little alpha
 * is much of the file. Denser alpha is noisy, and the device codes that as well as libwebp. */
static bool libwebp_may_do_better(struct shape shape, struct gpu_webp_parcel parcel)
{
    const size_t macroblocks = count_macroblocks(shape);
    return parcel.colour_bytes < 3 * macroblocks / 2 + 100 &&
           parcel.alpha_bytes < 8 * macroblocks && parcel.alpha_bytes > parcel.colour_bytes / 8;
}

static cudaError_t leave_draft(struct writer *writer, struct gpu_webp_parcel parcel,
                               const uint8_t *bytes)
{
    const size_t size = (size_t)parcel.alpha_bytes + parcel.colour_bytes;
    uint8_t *copy = memory_alloc(size);
    if (!copy)
        return cudaErrorMemoryAllocation;
    writer->draft = (struct buffer){memcpy(copy, bytes, size), size};
    writer->draft_alpha_bytes = parcel.alpha_bytes;
    return cudaSuccess;
}

static cudaError_t wrap(struct writer *writer, struct gpu_webp_parcel parcel, const uint8_t *bytes)
{
    if (libwebp_may_do_better(writer->shape, parcel))
        return leave_draft(writer, parcel, bytes);
    const struct webp_payloads payloads = {
        .has_alpha = shape_has_alpha(writer->shape),
        .alpha = {bytes, parcel.alpha_bytes},
        .pixels = {bytes + parcel.alpha_bytes, parcel.colour_bytes},
    };
    return webp_wrap(writer, &payloads) ? cudaSuccess : cudaErrorMemoryAllocation;
}

static cudaError_t download_and_wrap(const struct encoder_task *task, struct gpu_webp_parcel parcel)
{
    const size_t size = (size_t)parcel.alpha_bytes + parcel.colour_bytes;
    uint8_t *bytes = memory_alloc(size);
    cudaError_t status = bytes ? stream_download(task->stream, bytes, parcel.on_device, size)
                               : cudaErrorMemoryAllocation;
    if (status == cudaSuccess)
        status = wrap(task->writer, parcel, bytes);
    memory_free(bytes);
    return status;
}

static cudaError_t encode(const struct encoder_task *task)
{
    struct job_stream *stream = task->stream;
    const struct gpu_webp_encoder encoder = {
        task->picture, task->place, task->writer->options.quality, task->working, stream->id};
    const int bands = gpu_webp_band_count(&encoder);
    for (int band = 0; band < bands; band++) {
        RETURN_IF_FAILED(gpu_webp_launch_band(&encoder, band));
        if (bands == 1)
            break;
        RETURN_IF_FAILED(cudaStreamSynchronize(stream->id));
        if (!work_continue(task->work))
            return cudaSuccess;
    }
    struct gpu_webp_parcel *parcel = (struct gpu_webp_parcel *)stream->pinned;
    RETURN_IF_FAILED(gpu_webp_launch_rest(&encoder, parcel, STREAM_PINNED_BYTES));
    RETURN_IF_FAILED(cudaStreamSynchronize(stream->id));
    if (parcel->colour_bytes == 0)
        return cudaSuccess;
    return parcel->on_device ? download_and_wrap(task, *parcel)
                             : wrap(task->writer, *parcel, (const uint8_t *)(parcel + 1));
}

const struct device_encoder webp_device_encoder = {
    .format = "webp",
    .encodes_patches = true,
    .working_bytes = working_bytes,
    .seconds = seconds,
    .encode = encode,
};
