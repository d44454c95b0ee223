#include "engine/job_gpu.h"

#include <stdatomic.h>

#include "core/log.h"

/* A job's dealings with the device. */
struct visit {
    struct job *job;
    struct gpu_job request;
    struct gpu_hold *hold;
    struct image pixels[PLAN_MAX_RESULTS]; /* The results that the host has to encode. */
    struct error why;
    bool host_failed; /* The job's own error says why. */
};

/* `file` is NULL if the host decodes. */
static enum gpu_outcome take_hold(struct visit *visit, const struct gpu_file *file)
{
    struct job *job = visit->job;
    struct gpu *gpu = job->context->gpu;
    visit->request = (struct gpu_job){
        .plan = job->plan,
        .files = {file},
        .writers = job->writers,
        .work = &job->schedule->work,
        .error = &visit->why,
    };
    schedule_pause(job->schedule);
    job_lap(job, STAGE_DECODE);
    const enum gpu_outcome outcome = gpu->hold(gpu, &visit->request, &visit->hold);
    job_lap(job, STAGE_QUEUE);
    if (outcome == GPU_DONE)
        schedule_note_start(job->schedule);
    return outcome;
}

/* Plans never write to these, so they serve for every frame. */
static enum gpu_outcome load_pictures(struct visit *visit)
{
    const struct job *job = visit->job;
    enum gpu_outcome outcome = GPU_DONE;
    for (int i = 1; outcome == GPU_DONE && i < job->plan->input_count; i++)
        outcome = job->context->gpu->load(visit->hold, i, &job->inputs[i]);
    return outcome;
}

static void free_pixels(struct visit *visit)
{
    for (int i = 0; i < visit->job->plan->result_count; i++)
        image_free(&visit->pixels[i]);
}

/* Gives all of them or none, so that the CPU can start the frame again. */
static enum gpu_outcome fetch_results(struct visit *visit)
{
    struct job *job = visit->job;
    enum gpu_outcome outcome = GPU_DONE;
    for (int i = 0; outcome == GPU_DONE && i < job->plan->result_count; i++)
        outcome = job->context->gpu->fetch(visit->hold, i, &visit->pixels[i]);
    if (outcome != GPU_DONE) {
        free_pixels(visit);
        job_discard_files(job);
    }
    job_lap(job, STAGE_ENCODE);
    return outcome;
}

/* Leaves each result in its writer's file or in visit->pixels, and its core to others. */
static enum gpu_outcome run_frame(struct visit *visit)
{
    struct job *job = visit->job;
    struct gpu *gpu = job->context->gpu;
    schedule_pause(job->schedule);
    enum gpu_outcome outcome = job->frames_done == 0 ? load_pictures(visit) : GPU_DONE;
    if (outcome == GPU_DONE)
        outcome = gpu->load(visit->hold, 0, &job->inputs[0]);
    job_lap(job, STAGE_DECODE);
    if (outcome == GPU_DONE) {
        double busy_seconds = 0;
        outcome = gpu->run(visit->hold, &busy_seconds);
        job->cost[STAGE_FILTER] += busy_seconds;
        job->schedule->expected_device_seconds =
            MAX(job->schedule->expected_device_seconds - busy_seconds, 0);
        job_lap(job, STAGE_FILTER);
    }
    return outcome == GPU_DONE ? fetch_results(visit) : outcome;
}

static bool decode_on_host(struct visit *visit)
{
    visit->host_failed = !job_decode_on_host(visit->job);
    return !visit->host_failed;
}

static bool encode_on_host(struct visit *visit)
{
    visit->host_failed = !job_encode_on_host(visit->job, visit->pixels);
    free_pixels(visit);
    return !visit->host_failed;
}

static enum gpu_outcome try_still(struct visit *visit, const struct gpu_file *file)
{
    struct job *job = visit->job;
    enum gpu_outcome outcome = take_hold(visit, file);
    if (outcome != GPU_DONE)
        return outcome;
    outcome = run_frame(visit);
    job->context->gpu->release(visit->hold);
    return outcome;
}

static enum gpu_outcome run_still(struct visit *visit)
{
    struct job *job = visit->job;
    struct gpu *gpu = job->context->gpu;
    const bool needs_host = conversion_is_needed(job->notes.conversions[0]);
    struct gpu_file *file = needs_host ? NULL : gpu->unpack(&job->reader, &job->schedule->work);
    enum gpu_outcome outcome = file ? try_still(visit, file) : GPU_DOUBTFUL_FILE;
    gpu->discard(file);
    /* Without the decoder's working memory, a job that was too large may fit. */
    if (outcome == GPU_DOUBTFUL_FILE || outcome == GPU_TOO_LARGE) {
        schedule_note_start(job->schedule);
        if (decode_on_host(visit))
            outcome = try_still(visit, NULL);
    }
    if (outcome == GPU_DONE) {
        job->schedule->expected_device_seconds = 0;
        cpu_buffers_free(&job->buffers);
        encode_on_host(visit);
    }
    return outcome;
}

/* One hold serves every frame, so the plan's tables are uploaded once. If the device fails, the
 * frame in hand is still decoded, and the CPU goes on from it. */
static enum gpu_outcome run_animation(struct visit *visit)
{
    struct job *job = visit->job;
    enum gpu_outcome outcome = take_hold(visit, NULL);
    if (outcome != GPU_DONE)
        return outcome;
    while (job_has_frames_left(job) && decode_on_host(visit)) {
        outcome = run_frame(visit);
        if (outcome != GPU_DONE || !encode_on_host(visit))
            break;
    }
    job->context->gpu->release(visit->hold);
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
    struct visit visit = {.job = job};
    const enum gpu_outcome outcome =
        job_is_animated(job) ? run_animation(&visit) : run_still(&visit);
    if (visit.host_failed)
        return JOB_GPU_FAILED;
    return outcome == GPU_DONE ? JOB_GPU_DONE : give_up_on_device(job, outcome, &visit.why);
}
