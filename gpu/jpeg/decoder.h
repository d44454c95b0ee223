/* The device's decoder for plain JPEG. Its pixels equal libjpeg-turbo's bit for bit, and
 * it checks every code, so a cut or damaged file never passes. It keeps no state, so any number of
 * streams may each run one. */
#pragma once

#include <cuda_runtime_api.h>

#include "codec/jpeg/progressive.h"
#include "codec/jpeg/scan.h"

C_API_BEGIN

struct gpu_jpeg {
    /* Device memory, 256-byte aligned. */
    const uint8_t *block; /* A copy of the jpeg_scan's or jpeg_progressive's `block`. */
    uint8_t *scratch;     /* Of the size given below, and not cleared. */
    struct image target;
    /* NULL; or, to decode as a reader with `keeps_blocks` does, room for each block's dequantised
     * coefficients: 64 int16_t in zigzag order, at its jpeg_block_number(). */
    uint8_t *kept;
    /* Set to 1 if the pixels cannot be trusted, else left alone. May be in mapped host memory. */
    uint32_t *doubtful;
    cudaStream_t stream;
};

size_t gpu_jpeg_scratch_bytes(const struct jpeg_scan *scan);

/* Enqueues the whole decode. Returns launch errors only. */
cudaError_t gpu_jpeg_launch(const struct gpu_jpeg *jpeg, const struct jpeg_scan *scan);

/* The same for a progressive file. */
size_t gpu_jpeg_progressive_scratch_bytes(const struct jpeg_progressive *file);
cudaError_t gpu_jpeg_launch_progressive(const struct gpu_jpeg *jpeg,
                                        const struct jpeg_progressive *file);

C_API_END
