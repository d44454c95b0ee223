#include "engine/job_gpu.h"

#include <stdatomic.h>

#include "core/log.h"

/* One hold of the device, from `file`, or if that is NULL from job->source. It leaves the result in
 * the writer's file or in `pixels`, and meanwhile leaves its core to others. */
static enum gpu_outcome visit_device(struct job *job, const struct gpu_file *file,
                                     struct image *pixels, struct error *why)
{
    struct gpu *gpu = job->context->gpu;
    const struct gpu_job request = {
        .plan = job->plan,
        .files = {file},
        .writers = &job->writer,
        .work = &job->schedule->work,
        .error = why,
    };
    schedule_pause(job->schedule);
    job_lap(job, STAGE_DECODE);

    struct gpu_hold *hold;
    enum gpu_outcome outcome = gpu->hold(gpu, &request, &hold);
    job_lap(job, STAGE_QUEUE);
    if (outcome != GPU_DONE)
        return outcome;
    schedule_note_start(job->schedule);

    outcome = gpu->load(hold, 0, &job->source);
    job_lap(job, STAGE_DECODE);
    if (outcome == GPU_DONE) {
        outcome = gpu->run(hold, &job->cost[STAGE_FILTER]);
        job->schedule->expected_device_seconds = 0;
        job_lap(job, STAGE_FILTER);
    }
    if (outcome == GPU_DONE) {
        outcome = gpu->fetch(hold, 0, pixels);
        job_lap(job, STAGE_ENCODE);
    }
    gpu->release(hold);
    return outcome;
}

static enum job_gpu_end give_up_on_device(struct job *job, enum gpu_outcome outcome,
                                          const struct error *why)
{
    struct job_context *context = job->context;
    if (outcome == GPU_STOPPED) {
        fail_stopped(job->error);
        return JOB_GPU_FAILED;
    }
    if (outcome == GPU_LOST && !atomic_exchange(&context->gpu_lost, true)) {
        log_message(LOG_LEVEL_ERROR, "the GPU is lost: %s", why->detail);
        if (context->options.on_gpu_lost)
            context->options.on_gpu_lost(context->options.context);
    } else if (outcome == GPU_FAILED) {
        log_message(LOG_LEVEL_WARN, "a job failed on the GPU: %s", why->detail);
    }
    if (job->asked_backend == BACKEND_GPU) {
        fail_at(job->error, ERROR_GPU_UNAVAILABLE, "backend",
                "the GPU could not run this request (%s); leave backend out to use the CPU",
                why->detail);
        return JOB_GPU_FAILED;
    }
    context->gpu_fallbacks++;
    return JOB_GPU_FALL_BACK;
}

enum job_gpu_end job_run_on_gpu(struct job *job)
{
    struct gpu *gpu = job->context->gpu;
    struct error why = {0};
    struct image pixels = {0};

    struct gpu_file *file = gpu->unpack(&job->reader, &job->schedule->work);
    enum gpu_outcome outcome = file ? visit_device(job, file, &pixels, &why) : GPU_DOUBTFUL_FILE;
    gpu->discard(file);
    /* Without the decoder's working memory, a job that was too large may fit. */
    if (outcome == GPU_DOUBTFUL_FILE || outcome == GPU_TOO_LARGE) {
        schedule_note_start(job->schedule);
        if (!job_decode_on_host(job))
            return JOB_GPU_FAILED;
        outcome = visit_device(job, NULL, &pixels, &why);
    }
    if (outcome != GPU_DONE)
        return give_up_on_device(job, outcome, &why);

    cpu_buffers_free(&job->buffers);
    const bool encoded = !pixels.pixels || job_encode_on_host(job, &pixels);
    image_free(&pixels);
    return encoded ? JOB_GPU_DONE : JOB_GPU_FAILED;
}
