/* Decodes a HEIC's tiles on one of the GPU's video decoders. Any thread that has set its CUDA
 * device.
 *
 * Where a slice is damaged or ends early, the hardware leaves whatever the surface held before. Two
 * things, each enough alone, keep that from being another caller's picture: a job first decodes a
 * blank picture into each surface that it uses, and it gives up if the hardware finds any flaw. */
#pragma once

#include <cuda_runtime_api.h>

#include "codec/heic/tiles.h"
#include "core/work.h"

/* Loads the driver's library, and tries the hardware on a sound slice and on one that ends early.
 * The error says why it cannot be used. Call gpu_heic_close() either way. */
bool gpu_heic_open(struct error *error);
void gpu_heic_close(void);

/* Waits until the target is painted. Unless it sets `sound`, the target holds nothing of use: a
 * tile has a flaw, there is no decoder to be had, or `work` has been stopped. */
cudaError_t gpu_heic_decode(const struct coded_picture *picture, struct image target,
                            cudaStream_t stream, struct work *work, bool *sound);
