/* The kernels of a search. They take several patches at once, so that a layer is one launch for all
 * of a picture's levels. Each function enqueues without waiting, and all pointers are the device's.
 */
#pragma once

#include <cuda_runtime_api.h>

#include "find/faces.h"

C_API_BEGIN

enum { BATCH_MAX_PATCHES = 16 };

struct patch_batch {
    struct workspace workspace;
    int count;
    struct input_place places[BATCH_MAX_PATCHES];
};

/* The candidates of all batches, in no order. The count goes on past MAX_CANDIDATES. */
struct candidates {
    uint32_t count;
    struct face faces[MAX_CANDIDATES];
};

/* Fills the network's input with the batch's `patches`, which are in the host's memory. */
cudaError_t launch_patches(const struct search *search, const struct patch_batch *batch,
                           const struct patch *patches, struct image picture, cudaStream_t stream);

cudaError_t launch_layer(const struct layer *layer, const float *weights,
                         const struct patch_batch *batch, cudaStream_t stream);

/* For launch_layer(), if the layer's source is READ_MEAN. */
cudaError_t launch_mean(const struct layer *layer, const struct patch_batch *batch,
                        cudaStream_t stream);

/* Adds those in the face network's output. */
cudaError_t launch_candidates(struct candidates *candidates, const struct search *search,
                              const struct patch_batch *batch, const struct patch *patches,
                              cudaStream_t stream);

C_API_END
