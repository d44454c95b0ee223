/* JPEG in the device's table of decoders.
 *
 * nvJPEG's hardware engines are not used. They report success for half a file, most GPUs lack them,
 * and they are slower (see docs/performance.md). Our kernels check every code and equal
 * libjpeg-turbo bit for bit, so a file gets the same answer on both back ends. */
#include "gpu/runtime/codec.h"

#include <stdlib.h>

#include "gpu/jpeg/decoder.h"
#include "gpu/runtime/arena.h"
#include "gpu/runtime/check.h"

/* Below this, the host decodes a JPEG sooner than the device's kernels can start. */
#define LEAST_PIXELS ((size_t)1 << 16)

/* Only one of `baseline` and `progressive` is in use: that whose `block` is set. */
struct unpacked_jpeg {
    struct gpu_file file;
    struct jpeg_scan baseline;
    struct jpeg_progressive progressive;
};

static size_t unpack_bytes(const struct reader *reader)
{
    const struct shape shape = reader->info.shape;
    if (shape_pixels(shape) < LEAST_PIXELS)
        return 0;
    const size_t baseline = jpeg_scan_bytes(reader->file, shape);
    return baseline ? baseline : jpeg_progressive_bytes(reader->file, shape);
}

static struct gpu_file *unpack(const struct reader *reader, struct work *work)
{
    struct unpacked_jpeg *jpeg = calloc(1, sizeof *jpeg);
    if (!jpeg)
        return NULL;
    if (jpeg_scan_read(&jpeg->baseline, reader->file, reader->info.shape)) {
        jpeg->file.working_bytes =
            arena_size(jpeg->baseline.size) + gpu_jpeg_scratch_bytes(&jpeg->baseline);
    } else if (jpeg_progressive_read(&jpeg->progressive, reader->file, reader->info.shape, work)) {
        jpeg->file.working_bytes = arena_size(jpeg->progressive.size) +
                                   gpu_jpeg_progressive_scratch_bytes(&jpeg->progressive);
    } else {
        free(jpeg);
        return NULL;
    }
    jpeg->file.kept_bytes = reader->keeps_blocks ? arena_size(reader->info.block_bytes) : 0;
    jpeg->file.working_bytes += jpeg->file.kept_bytes;
    return &jpeg->file;
}

static void discard(struct gpu_file *file)
{
    struct unpacked_jpeg *jpeg = (struct unpacked_jpeg *)file;
    jpeg_scan_free(&jpeg->baseline);
    jpeg_progressive_free(&jpeg->progressive);
    free(jpeg);
}

static cudaError_t decode(const struct gpu_file *file, struct image target,
                          struct job_stream *stream, uint8_t *working)
{
    const struct unpacked_jpeg *jpeg = (const struct unpacked_jpeg *)file;
    const struct jpeg_scan *baseline = &jpeg->baseline;
    const struct jpeg_progressive *progressive = &jpeg->progressive;
    const struct bytes block = baseline->block
                                   ? (struct bytes){baseline->block, baseline->size}
                                   : (struct bytes){progressive->block, progressive->size};
    uint8_t *kept = file->kept_bytes ? working : NULL;
    working += file->kept_bytes;
    RETURN_IF_FAILED(stream_upload(stream, working, block.data, block.size));
    const struct gpu_jpeg on_device = {
        .block = working,
        .scratch = working + arena_size(block.size),
        .target = target,
        .kept = kept,
        .doubtful = &stream->report->doubtful,
        .stream = stream->id,
    };
    return baseline->block ? gpu_jpeg_launch(&on_device, baseline)
                           : gpu_jpeg_launch_progressive(&on_device, progressive);
}

const struct device_decoder jpeg_device_decoder = {
    .format = "jpeg",
    .unpack_bytes = unpack_bytes,
    .unpack = unpack,
    .discard = discard,
    .decode = decode,
};
