/* Turns a decoded tile into its part of the upright picture, on the device. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/heic/nvdec.h"

C_API_BEGIN

struct gpu_heic_tile {
    struct nvdec_planes planes;
    struct ycbcr_conversion conversion;
    struct view view; /* The picture's, with the stored pixels counted from this tile's corner. */
    struct rect to;   /* The part of the target that the tile fills. */
};

/* Enqueues without waiting. The target is RGB: of 8 bits if the planes are, and else of 16. */
cudaError_t gpu_heic_paint(struct image target, const struct gpu_heic_tile *tile,
                           cudaStream_t stream);

C_API_END
