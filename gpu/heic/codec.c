/* HEIC in the device's table of decoders. */
#include "gpu/runtime/codec.h"

#include <stdlib.h>

#include "codec/helper/tiles.h"
#include "core/log.h"
#include "gpu/heic/decoder.h"

/* A picture of a new size needs a new decoder. Below this, the helper is done before that is made.
 * The device has limits too: on an H100, each side of a tile is from 144 to 8,192 pixels. */
#define LEAST_PIXELS ((size_t)3000000)

struct unpacked_heic {
    struct gpu_file file;
    struct coded_picture picture;
    struct work *work;
};

static bool usable; /* Constant while there are jobs. */

static void close_decoders(void)
{
    usable = false;
    gpu_heic_close();
}

static void open_decoders(void)
{
    struct error why = {0};
    usable = gpu_heic_open(&why);
    if (!usable) {
        log_message(LOG_LEVEL_INFO, "HEIC is decoded on the CPU: %s", why.detail);
        close_decoders();
    }
}

static size_t unpack_bytes(const struct reader *reader)
{
    const struct shape shape = reader->info.shape;
    const bool suits = usable && shape.channels == 3 && shape_pixels(shape) >= LEAST_PIXELS;
    return suits ? remote_tiles_bytes(reader) : 0;
}

static struct gpu_file *unpack(const struct reader *reader, struct work *work)
{
    struct unpacked_heic *heic = calloc(1, sizeof *heic);
    if (!heic || !remote_read_tiles(reader, &heic->picture, work)) {
        free(heic);
        return NULL;
    }
    heic->work = work;
    return &heic->file;
}

static void discard(struct gpu_file *file)
{
    struct unpacked_heic *heic = (struct unpacked_heic *)file;
    memory_free(heic->picture.tiles);
    free(heic);
}

static cudaError_t decode(const struct gpu_file *file, struct image target,
                          struct job_stream *stream, uint8_t *working)
{
    (void)working;
    const struct unpacked_heic *heic = (const struct unpacked_heic *)file;
    bool sound;
    const cudaError_t status =
        gpu_heic_decode(&heic->picture, target, stream->id, heic->work, &sound);
    if (sound)
        log_message(LOG_LEVEL_DEBUG, "the GPU decoded a HEIC's tiles");
    else
        stream->report->doubtful = true;
    return status;
}

const struct device_decoder heic_device_decoder = {
    .format = "heic",
    .open = open_decoders,
    .close = close_decoders,
    .unpack_bytes = unpack_bytes,
    .unpack = unpack,
    .discard = discard,
    .decode = decode,
};
