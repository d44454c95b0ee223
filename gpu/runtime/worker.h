/* The worker thread, which owns the device's compute stream and its mask slots.
 *
 * It launches the passes of all but brief jobs (see hold.h) in slices of about a millisecond, with
 * two at most in the stream, and takes each from the job of the lowest rank. So short jobs overtake
 * long ones, and a stopped job leaves the device at once. It sleeps when there is nothing to
 * launch. */
#pragma once

#include <cuda_runtime_api.h>

#include "core/queue.h"
#include "gpu/runtime/device_plan.h"

struct worker {
    pthread_t thread;
    bool started;
    int device;
    double multiply_adds_per_second;
    cudaStream_t stream;
    cudaEvent_t slice_done[2];

    struct queue queue; /* The jobs whose passes are not all launched. Its lock guards the rest. */
    pthread_cond_t wake;
    bool quit;
};

/* Expects a zeroed worker. worker_stop() copes with one that did not start. */
cudaError_t worker_start(struct worker *worker, int device, double multiply_adds_per_second);
void worker_stop(struct worker *worker);

/* Any thread. The inputs and tables must already be on the device. Returns when the device has
 * finished with the plan's memory: done, failed, or early because `work` was stopped. `done` is an
 * event of the caller's, for the worker's use. `busy_seconds` leaves out other jobs' slices. */
cudaError_t worker_run(struct worker *worker, const struct device_plan *plan, cudaEvent_t done,
                       struct work *work, double *busy_seconds);
