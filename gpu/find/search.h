/* Searches a picture that is on the device, in the job's own stream. Only the candidates or the
 * matte come back. */
#pragma once

#include "find/findings.h"
#include "gpu/runtime/stream.h"

size_t device_search_bytes(const struct search *search);

struct search_task {
    const struct search *search;
    const float *weights; /* The network's, on the device. */
    struct image picture;
    struct job_stream *stream;
    uint8_t *working; /* device_search_bytes() of it, 256-byte aligned and not cleared. */
    struct work *work;
};

/* Fills started findings, and returns with the stream idle. If the work is stopped it leaves them
 * incomplete, within a few milliseconds. */
cudaError_t device_search(const struct search_task *task, struct findings *findings);
