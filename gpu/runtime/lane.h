/* What one job uses while it is on the device: a stream and pinned staging memory. Each lane has
 * its own, so one job's copies and codecs overlap another's filters. One thread at a time. */
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/runtime/arena.h"

/* What kernels report, in pinned memory that they write directly. */
struct lane_report {
    size_t file_size;
    uint32_t jpeg_is_doubtful;
};

struct lane {
    cudaStream_t stream;
    cudaEvent_t filtered;
    /* Two halves, so that the host fills or empties one while the other crosses the bus. */
    uint8_t *staging;
    cudaEvent_t half_copied[2];
    int next_half;
    struct lane_report *report;

    /* Kept by lane_pool.c. */
    bool in_use, long_job;
    struct arena_part part;
    uint8_t *memory;
};

/* Expects a zeroed lane. lane_destroy() copes with one that is half made. */
cudaError_t lane_create(struct lane *lane);
void lane_destroy(struct lane *lane);

/* Returns once `host` has been read; the last bytes may still be on their way in lane->stream. */
cudaError_t lane_upload(struct lane *lane, uint8_t *device, const void *host, size_t size);

/* Follows what is in lane->stream, and returns once `host` is filled. */
cudaError_t lane_download(struct lane *lane, uint8_t *host, const uint8_t *device, size_t size);
