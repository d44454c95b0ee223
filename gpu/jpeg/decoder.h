/* The device's decoder for plain baseline JPEG. Its pixels equal libjpeg-turbo's bit for bit, and
 * it checks every code, so a cut or damaged file never passes. It keeps no state, so any number of
 * streams may each run one. */
#pragma once

#include <cuda_runtime_api.h>

#include "codec/jpeg/scan.h"

C_API_BEGIN

struct gpu_jpeg {
    const struct jpeg_scan *scan; /* Host memory. */
    /* Device memory, 256-byte aligned. */
    const uint8_t *block; /* A copy of scan->block. */
    uint8_t *scratch;     /* gpu_jpeg_scratch_bytes(), not cleared. */
    struct image target;
    /* Set to 1 if the pixels cannot be trusted, else left alone. May be in mapped host memory. */
    uint32_t *doubtful;
    cudaStream_t stream;
};

size_t gpu_jpeg_scratch_bytes(const struct jpeg_frame *frame);

/* Enqueues the whole decode. Returns launch errors only. */
cudaError_t gpu_jpeg_launch(const struct gpu_jpeg *jpeg);

/* Its first half: from coded data to 64 coefficients for each block, in zigzag order. */
size_t gpu_jpeg_entropy_scratch_bytes(const struct jpeg_frame *frame);
cudaError_t gpu_jpeg_launch_entropy(const struct gpu_jpeg *jpeg, int16_t *coefficients,
                                    void *scratch);

C_API_END
