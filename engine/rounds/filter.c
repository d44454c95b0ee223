#include "engine/rounds/device.h"
#include "engine/rounds/round.h"

/* A job on the GPU asks for this too, so that it can always fall back on the CPU. */
struct round_memory filter_round_memory(struct job *job, unsigned threads)
{
    /* Sizing every pass's scratch can take 0.2 ms, which is too long to do before each round. */
    if (job->filtering.threads != threads) {
        job->filtering.threads = threads;
        job->filtering.bytes = cpu_run_bytes(job->plan, threads) - plan_picture_bytes(job->plan);
    }
    return (struct round_memory){.passing = job->filtering.bytes};
}

/* The plan may reuse the frame's buffer for a larger picture than the plan before it did. */
static bool fit_frame_buffer(struct job *job)
{
    const size_t bytes = job->plan->buffer_bytes[0];
    if (bytes <= job->frame_buffer_bytes)
        return true;
    uint8_t *pixels = memory_grow(job->inputs[0].pixels, bytes);
    if (!pixels)
        return fail_out_of_memory(job->error);
    job->buffers.blocks[0] = job->inputs[0].pixels = pixels;
    job->frame_buffer_bytes = bytes;
    return true;
}

bool filter_round_run(struct job *job)
{
    if (job_is_on_gpu(job)) {
        const enum gpu_outcome outcome = device_filter(job);
        job->filtered = outcome == GPU_DONE;
        return job->filtered || device_recover(job, outcome);
    }
    job->filtered = job_take_core(job) && fit_frame_buffer(job) &&
                    cpu_run(job->plan, &job->buffers, simd_best(), job->work, job->error);
    job_lap(job, STAGE_FILTER);
    return job->filtered;
}
