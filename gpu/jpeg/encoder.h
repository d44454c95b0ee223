/* The device's JPEG encoder. It makes the scan that libjpeg-turbo makes for jpeg_write(), byte for
 * byte; codec/jpeg/encode.h has the rest of the file. It keeps no state, so any number of streams
 * may each run one. The launches return launch errors only. */
#pragma once

#include <cuda_runtime_api.h>

#include "codec/jpeg/encode.h"
#include "codec/jpeg/plain.h"

C_API_BEGIN

struct gpu_jpeg_encoder {
    struct image image;      /* On the device: 8-bit grey or RGB. */
    struct jpeg_frame frame; /* The file's. */
    uint8_t *scratch;        /* On the device, 256-byte aligned and not cleared. */
    cudaStream_t stream;
};

/* Room for the scan's bytes from `start` on. The address and both numbers are multiples of 16. */
struct scan_part {
    uint8_t *bytes;
    size_t start, capacity;
};

size_t gpu_jpeg_encoder_scratch_bytes(const struct jpeg_frame *frame);

/* Enqueues the coding of the image into the scratch memory. `head` is not needed afterwards. The
 * frame is grey, 4:4:4 or 4:2:0. */
cudaError_t gpu_jpeg_launch_tiles(const struct gpu_jpeg_encoder *encoder,
                                  const struct jpeg_head *head);

/* For a writer that keeps its source's blocks. All is on the device. */
struct gpu_jpeg_source {
    const uint8_t *blocks; /* As the decoder has kept them. */
    uint32_t mcu_blocks;   /* Fewer than the frame's, if the source is grey and the image is not. */
    struct image marks;
    struct turn turn;
};

/* The same for such a writer, and any frame. */
cudaError_t gpu_jpeg_launch_kept_tiles(const struct gpu_jpeg_encoder *encoder,
                                       const struct jpeg_head *head,
                                       const struct gpu_jpeg_source *source);

/* After either, and as often as wanted: enqueues the writing of one part of the scan, and of the
 * whole scan's size. Both may go to mapped host memory. The size is 0 if the encoder gave up,
 * because a stretch of the image takes over 14 bits a sample. Only the harshest noise does. It
 * also gives up on a kept coefficient that has no code. */
cudaError_t gpu_jpeg_launch_scan(const struct gpu_jpeg_encoder *encoder, struct scan_part part,
                                 size_t *size);

C_API_END
