#include "engine/job_state.h"

#include "core/clock.h"

void job_lap(struct job *job, enum stage stage)
{
    const double now = clock_now(), waited = job->schedule->waited - job->lap.waited;
    const double core_seconds = schedule_core_seconds(job->schedule);
    job->result->seconds[STAGE_QUEUE] += waited;
    job->result->seconds[stage] += MAX(now - job->lap.clock - waited, 0);
    job->cost[stage] += core_seconds - job->lap.core_seconds;
    job->lap.clock = now;
    job->lap.waited = job->schedule->waited;
    job->lap.core_seconds = core_seconds;
}

size_t job_frame_pixel_limit(const struct job *job, size_t frames)
{
    /* Frames pass one at a time, so more of them cost time but hardly any memory. */
    enum { FULL_SIZE_FRAMES = 16 };
    const size_t limit = job->input.max_pixels;
    return frames <= FULL_SIZE_FRAMES ? limit : limit * FULL_SIZE_FRAMES / frames;
}

bool job_check_pixels(const struct job *job, const struct source_info *source)
{
    const size_t limit = job_frame_pixel_limit(job, source->frames);
    const struct shape shape = source->shape;
    if (shape_pixels(shape) <= limit)
        return true;
    if (source->frames == 1)
        return fail(job->error, ERROR_IMAGE_TOO_LARGE,
                    "the image is %dx%d, which is over the limit of %zu pixels", shape.width,
                    shape.height, limit);
    return fail(job->error, ERROR_IMAGE_TOO_LARGE,
                "the animation has %zu frames of %dx%d, and the limit for so many frames is %zu "
                "pixels each",
                source->frames, shape.width, shape.height, limit);
}

bool job_decode_on_host(struct job *job)
{
    struct image *frame = &job->inputs[0];
    if (frame->pixels)
        return true;
    if (!schedule_resume(job->schedule))
        return fail_stopped(job->error);
    struct work *work = &job->schedule->work;
    const bool ok =
        cpu_input(&job->buffers, job->plan, 0, frame, job->error) &&
        (job_is_animated(job)
             ? reader_read_next(&job->reader, frame, &job->delay_ms, work, job->error)
             : reader_read(&job->reader, frame, work, job->error)) &&
        converter_run(&job->converter, job->notes.conversions[0], frame, work, job->error);
    job_lap(job, STAGE_DECODE);
    return ok;
}

static bool encode(struct job *job, int index, const struct image *result)
{
    struct work *work = &job->schedule->work;
    if (!job_is_animated(job))
        return writer_write(&job->writers[index], result, work, job->error);
    size_t others = 0;
    for (int i = 0; i < job->plan->result_count; i++)
        others += i == index ? 0 : job->animations[i].reserved + job->writers[i].file.size;
    job->animations[index].most_bytes = job->animation_bytes - MIN(others, job->animation_bytes);
    return animation_encoder_add(&job->animations[index], result, job->delay_ms, work, job->error);
}

bool job_encode_on_host(struct job *job, const struct image *results)
{
    bool ok = true;
    for (int i = 0; ok && i < job->plan->result_count; i++) {
        if (!results[i].pixels)
            continue;
        if (!schedule_resume(job->schedule))
            return fail_stopped(job->error);
        ok = encode(job, i, &results[i]) ||
             spec_fail_within_result(job->notes.results[i].name[0], i, job->error);
    }
    job->inputs[0] = (struct image){0};
    job->frames_done++;
    job_lap(job, STAGE_ENCODE);
    return ok;
}

/* A still's file is part of the grant. An animation's was reserved as it grew. */
void job_discard_files(struct job *job)
{
    for (struct writer *writer = job->writers; writer < job->writers + PLAN_MAX_RESULTS; writer++) {
        if (writer->file.data && writer->animated)
            memory_release(writer->file.size);
        memory_free(writer->file.data);
        writer->file = (struct buffer){0};
    }
}
