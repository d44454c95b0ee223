/* JPEG in the device's table of decoders. */
#include "gpu/runtime/codec.h"

#include <stdlib.h>

#include "gpu/jpeg/decoder.h"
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
