/* A CUDA stream for one job's copies and codecs, with the pinned memory that its copies go through.
 * One thread at a time. */
#pragma once

#include <cuda_runtime_api.h>

#include "filter/plan/plan.h"

#define STREAM_PINNED_BYTES (4 * MIB)

/* What kernels tell the host. It is in pinned memory, which they write directly. */
struct stream_report {
    size_t file_size;
    uint32_t doubtful;
};

struct job_stream {
    cudaStream_t id;
    cudaEvent_t filtered; /* For the worker's use. */
    /* Two halves, so that the host fills or empties one while the other crosses the bus. A
     * kernel in this stream may write to all of it, if the host waits and reads that at once. */
    uint8_t *pinned;
    cudaEvent_t half_copied[2];
    int next_half;
    /* Small uploads each get a part of this for the whole job, so no event need guard it. */
    uint8_t *outbox;
    size_t outbox_used;
    struct stream_report *report;
};

/* Expects a zeroed stream. stream_destroy() copes with one that is half made. */
cudaError_t stream_create(struct job_stream *stream);
void stream_destroy(struct job_stream *stream);

/* The stream must be idle. */
void stream_start_job(struct job_stream *stream);

/* Both return once the host's bytes have been read; the last of them may still be on their way. */
cudaError_t stream_upload(struct job_stream *stream, uint8_t *device, const void *host,
                          size_t size);
cudaError_t stream_upload_tables(struct job_stream *stream, uint8_t *device,
                                 const struct plan *plan);

/* Follows what is already in the stream, and returns once `host` is filled. */
cudaError_t stream_download(struct job_stream *stream, uint8_t *host, const uint8_t *device,
                            size_t size);
