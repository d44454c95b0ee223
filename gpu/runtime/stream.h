/* A CUDA stream for one job's copies and codecs, with the pinned memory that its copies go through.
 * One thread at a time. */
#pragma once

#include <cuda_runtime_api.h>

#include "filter/plan/plan.h"

#define STREAM_PINNED_BYTES (4 * MIB)

/* Results for the host, in mapped pinned memory that kernels write directly. */
struct stream_report {
    size_t file_size;
    uint32_t doubtful;
};

struct job_stream {
    cudaStream_t id;
    cudaEvent_t filtered; /* Recorded by the worker after the job's last pass. */
    /* A double buffer: the host fills or empties one half while the other is being copied. A kernel
     * may use all of it, if the host synchronises and reads it before the next copy. */
    uint8_t *pinned;
    cudaEvent_t half_copied[2];
    int next_half;
    /* Staging for small uploads. No part is reused within a job, so it needs no events. */
    uint8_t *outbox;
    size_t outbox_used;
    struct stream_report *report;
};

/* Expects a zeroed stream. stream_destroy() copes with one that is half made. */
cudaError_t stream_create(struct job_stream *stream);
void stream_destroy(struct job_stream *stream);

/* The stream must be idle. */
void stream_start_job(struct job_stream *stream);

/* Both return once the host's buffer may be reused. The copy may still be in flight. */
cudaError_t stream_upload(struct job_stream *stream, uint8_t *device, const void *host,
                          size_t size);
cudaError_t stream_upload_tables(struct job_stream *stream, uint8_t *device,
                                 const struct plan *plan);

/* Runs after what is already in the stream, and returns once `host` is filled. */
cudaError_t stream_download(struct job_stream *stream, uint8_t *host, const uint8_t *device,
                            size_t size);
