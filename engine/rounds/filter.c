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

bool filter_round_run(struct job *job)
{
    if (job_is_on_gpu(job)) {
        const enum gpu_outcome outcome = device_filter(job);
        job->filtered = outcome == GPU_DONE;
        return job->filtered || device_recover(job, outcome);
    }
    const struct plan rest = plan_part(job->plan, job->passes_done, job->plan->pass_count);
    job->filtered =
        job_take_core(job) && cpu_run(&rest, &job->buffers, simd_best(), job->work, job->error);
    job->passes_done = 0;
    job_lap(job, STAGE_FILTER);
    return job->filtered;
}
