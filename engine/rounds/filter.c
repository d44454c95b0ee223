#include "engine/rounds/device.h"
#include "engine/rounds/round.h"

/* A job on the GPU asks for this too, so that it can always fall back on the CPU. */
struct round_memory filter_round_memory(const struct job *job, unsigned threads)
{
    return (struct round_memory){.passing = cpu_run_bytes(job->plan, threads) -
                                            plan_picture_bytes(job->plan)};
}

bool filter_round_run(struct job *job)
{
    if (job_is_on_gpu(job)) {
        const enum gpu_outcome outcome = device_filter(job);
        job->filtered = outcome == GPU_DONE;
        return job->filtered || device_recover(job, outcome);
    }
    job->filtered =
        job_take_core(job) && cpu_run(job->plan, &job->buffers, simd_best(), job->work, job->error);
    job_lap(job, STAGE_FILTER);
    return job->filtered;
}
