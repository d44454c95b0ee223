/* A job's decoding, filtering and encoding on the GPU, with the host's codecs where the device has
 * none. Only the job's own thread calls this. */
#pragma once

#include "engine/job_state.h"

enum job_gpu_end {
    JOB_GPU_DONE,     /* The writer has its file. */
    JOB_GPU_FAILED,   /* job->error says why. */
    JOB_GPU_FALL_BACK /* The device could not do it, and the CPU may. */
};

/* Expects an admitted job, and may return with or without its core. */
enum job_gpu_end job_run_on_gpu(struct job *job);
