#include "engine/rounds/device.h"
#include "engine/rounds/round.h"

struct round_memory encode_round_memory(struct job *job, unsigned threads)
{
    const struct plan *plan = job->plan;
    size_t lasting = 0, on_host = 0, fetching = 0;
    for (int i = 0; i < plan->result_count; i++) {
        /* An animation's encoder keeps its pictures from one frame to the next. */
        const struct writer *writer = &job->writers[i];
        const size_t encoder = writer->animated ? 0 : writer_bytes(writer, threads);
        lasting += writer->animated ? animation_encoder_bytes(writer, threads) : 0;
        const struct plan_result *result = &plan->results[i];
        const size_t marks = result->has_marks ? plan->buffer_bytes[result->marks] : 0;
        on_host += plan->buffer_bytes[result->buffer] + marks + encoder;
        fetching += MAX(encoder, shape_bytes(result->shape) + marks);
    }
    /* The frame, as pixels or as a file, is kept until the device has delivered. */
    fetching += MAX(plan->buffer_bytes[0], job->device.file_bytes);
    return (struct round_memory){lasting, job_is_on_gpu(job) ? MAX(on_host, fetching) : on_host};
}

static bool encode(struct job *job, int index, const struct image *result)
{
    struct writer *writer = &job->writers[index];
    if (job_is_animated(job))
        return animation_encoder_add(&job->animations[index], result, job->delay_ms, job->work,
                                     job->error);
    do {
        if (!writer_write(writer, result, job->work, job->error))
            return false;
    } while (size_limit_try(&job->limits[index], writer));
    return true;
}

/* A result that the device has encoded has no pixels. */
static bool encode_on_host(struct job *job, const struct image *results)
{
    bool ok = true;
    for (int i = 0; ok && i < job->plan->result_count; i++)
        if (results[i].pixels)
            ok = job_take_core(job) &&
                 (encode(job, i, &results[i]) ||
                  spec_fail_within_result(job->notes.results[i].name[0], i, job->error));
    job->inputs[0] = (struct image){0};
    job->filtered = false;
    job->frames_done++;
    job_lap(job, STAGE_ENCODE);
    return ok;
}

static bool encode_from_device(struct job *job)
{
    struct image results[PLAN_MAX_RESULTS] = {0};
    const enum gpu_outcome outcome = device_fetch(job, results);
    if (outcome == GPU_DONE && job->frames_done + 1 == job->reader.info.frames) {
        /* Others need not wait for these while the host encodes. */
        device_leave(job);
        job_discard_frame(job);
        job->schedule->expected_device_seconds = 0;
    }
    const bool ok =
        outcome == GPU_DONE ? encode_on_host(job, results) : device_recover(job, outcome);
    for (int i = 0; i < job->plan->result_count; i++)
        image_free(&results[i]);
    return ok;
}

bool encode_round_run(struct job *job)
{
    if (job_is_on_gpu(job))
        return encode_from_device(job);
    struct image results[PLAN_MAX_RESULTS] = {0};
    for (int i = 0; i < job->plan->result_count; i++) {
        results[i] = cpu_result(&job->buffers, job->plan, i);
        if (job->plan->results[i].has_marks)
            job->writers[i].marks = cpu_marks(&job->buffers, job->plan, i);
    }
    return encode_on_host(job, results);
}
