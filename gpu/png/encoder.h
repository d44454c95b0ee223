/* The device's PNG encoder, for `fast` compression. It keeps no state, so any number of streams
 * may each run one. */
#pragma once

#include <cuda_runtime_api.h>

#include "core/image.h"

C_API_BEGIN

size_t gpu_png_scratch_bytes(struct shape shape);

/* The most that the IDAT chunks can take. */
size_t gpu_png_bound(struct shape shape);

/* Enqueues everything from pixels to finished IDAT chunks, checksums included, with no trip to the
 * host between. codec/png/container.h has the rest of the file. `chunks` (gpu_png_bound() bytes)
 * and `scratch` are device memory, 256-byte aligned and not cleared. `*size` is written once, and
 * may be in mapped host memory. Returns launch errors only. */
cudaError_t gpu_png_launch(uint8_t *chunks, size_t *size, struct image image, void *scratch,
                           cudaStream_t stream);

C_API_END
