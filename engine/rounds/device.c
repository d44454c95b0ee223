#include "engine/rounds/device.h"

#include <stdatomic.h>

#include "core/log.h"

static void describe_job(struct job *job)
{
    job->device.request = (struct gpu_job){
        .plan = job->plan,
        .files = {job->device.file},
        .writers = job->writers,
        .search_bytes = job->searches.needs.device_bytes,
        .search_multiply_adds = job->searches.needs.multiply_adds,
        .work = job->work,
        .error = &job->device.why,
    };
}

/* One hold serves every frame, so the plan's tables, masks and overlays are uploaded once. */
static enum gpu_outcome take_hold(struct job *job)
{
    struct gpu *gpu = job->context->gpu;
    struct job_device *device = &job->device;
    describe_job(job);
    job_lap(job, STAGE_DECODE);
    enum gpu_outcome outcome = gpu->hold(gpu, &device->request, &device->hold);
    job_lap(job, STAGE_QUEUE);
    if (outcome == GPU_DONE)
        schedule_note_start(job->schedule);
    for (int i = 1; outcome == GPU_DONE && i < job->plan->input_count; i++)
        outcome = gpu->load(device->hold, i, &job->inputs[i]);
    return outcome;
}

static enum gpu_outcome load_frame(struct job *job)
{
    struct job_device *device = &job->device;
    enum gpu_outcome outcome = device->hold ? GPU_DONE : take_hold(job);
    if (outcome == GPU_DONE)
        outcome = job->context->gpu->load(device->hold, 0, &job->inputs[0]);
    device->has_frame = outcome == GPU_DONE;
    job_lap(job, STAGE_DECODE);
    return outcome;
}

static void count_busy_time(struct job *job, double seconds)
{
    job->cost[STAGE_FILTER] += seconds;
    job->schedule->expected_device_seconds =
        MAX(job->schedule->expected_device_seconds - seconds, 0);
    job_lap(job, STAGE_FILTER);
}

static enum gpu_outcome run_up_to(struct job *job, int end)
{
    schedule_pause(job->schedule);
    enum gpu_outcome outcome = job->device.has_frame ? GPU_DONE : load_frame(job);
    if (outcome != GPU_DONE)
        return outcome;
    const struct plan part = plan_part(job->plan, job->passes_done, end);
    double busy_seconds = 0;
    outcome = job->context->gpu->run(job->device.hold, &part, &busy_seconds);
    job->passes_done = end;
    count_busy_time(job, busy_seconds);
    return outcome;
}

enum gpu_outcome device_filter(struct job *job)
{
    const enum gpu_outcome outcome = run_up_to(job, job->plan->pass_count);
    job->device.has_frame = false;
    job->passes_done = 0;
    return outcome;
}

enum gpu_outcome device_find(struct job *job, const struct search_note *note,
                             const struct search *search, struct findings *findings)
{
    struct gpu *gpu = job->context->gpu;
    enum gpu_outcome outcome = run_up_to(job, note->passes_before);
    if (outcome != GPU_DONE)
        return outcome;
    outcome = gpu->search(job->device.hold, search, note->buffer, findings);
    /* It shares the device with other jobs' streams, so the clock would say too much. */
    count_busy_time(job, GPU_SEARCH_SLOWNESS * search_multiply_adds(search) /
                             gpu->multiply_adds_per_second);
    return outcome;
}

enum gpu_outcome device_take_new_plan(struct job *job)
{
    describe_job(job);
    schedule_pause(job->schedule);
    const enum gpu_outcome outcome = job->context->gpu->replan(job->device.hold);
    if (outcome != GPU_TOO_LARGE)
        return outcome;
    device_leave(job);
    return GPU_DONE;
}

/* The host finds the part of the frame that has changed, and the device encodes that. If this is
 * left undone, animation_encoder_add() does it, and reports any lack of memory. */
static enum gpu_outcome fetch_patch(struct job *job, int result, const struct image *frame)
{
    struct animation_encoder *encoder = &job->animations[result];
    struct error ignored = {0};
    if (!schedule_resume(job->schedule))
        return GPU_STOPPED;
    if (!animation_encoder_begin(encoder, frame, &ignored) || encoder->still.file.data)
        return GPU_DONE;
    schedule_pause(job->schedule);
    return job->context->gpu->fetch_patch(job->device.hold, result, encoder->place,
                                          &encoder->still);
}

enum gpu_outcome device_fetch(struct job *job, struct image *pixels)
{
    struct gpu *gpu = job->context->gpu;
    enum gpu_outcome outcome = GPU_DONE;
    for (int i = 0; outcome == GPU_DONE && i < job->plan->result_count; i++) {
        struct writer *writer = &job->writers[i];
        do
            outcome = gpu->fetch(job->device.hold, i, &pixels[i]);
        while (outcome == GPU_DONE && writer->file.data && size_limit_try(&job->limits[i], writer));
        if (outcome == GPU_DONE && gpu->encodes_patches(job->device.hold, i))
            outcome = fetch_patch(job, i, &pixels[i]);
    }
    if (outcome != GPU_DONE)
        job_discard_files(job);
    job_lap(job, STAGE_ENCODE);
    return outcome;
}

void device_leave(struct job *job)
{
    struct job_device *device = &job->device;
    if (device->hold) {
        job->context->gpu->release(device->hold);
        job->filtered = false;
        job->passes_done = 0;
    }
    if (device->file)
        job->context->gpu->discard(device->file);
    device->hold = NULL;
    device->has_frame = false;
    device->file = NULL;
}

static bool fall_back_on_cpu(struct job *job, enum gpu_outcome outcome)
{
    struct job_context *context = job->context;
    const char *why = job->device.why.detail;
    if (outcome == GPU_LOST && !atomic_exchange(&context->gpu_lost, true)) {
        log_message(LOG_LEVEL_ERROR, "the GPU is lost: %s", why);
        if (context->options.on_gpu_lost)
            context->options.on_gpu_lost(context->options.context);
    } else if (outcome == GPU_FAILED) {
        log_message(LOG_LEVEL_WARN, "a job failed on the GPU: %s", why);
    }
    if (job->asked_backend == BACKEND_GPU)
        return fail_at(job->error, ERROR_GPU_UNAVAILABLE, "backend",
                       "the GPU could not run this job (%s); leave backend out to use the CPU",
                       why);
    context->gpu_fallbacks++;
    job->result->backend = BACKEND_CPU;
    job_rank(job);
    schedule_note_start(job->schedule);
    return true;
}

bool device_recover(struct job *job, enum gpu_outcome outcome)
{
    const bool was_decoding = job->device.file != NULL;
    device_leave(job);
    if (outcome == GPU_STOPPED)
        return fail_stopped(job->error);
    /* Without its decoder's working memory, a job that was too large for the device may fit. */
    job->device.declined_file = true;
    return (was_decoding && (outcome == GPU_DOUBTFUL_FILE || outcome == GPU_TOO_LARGE)) ||
           fall_back_on_cpu(job, outcome);
}
