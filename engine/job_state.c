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

struct duration job_rank(struct job *job)
{
    struct forecast *forecast = &job->context->forecast;
    const bool on_gpu = job_is_on_gpu(job);
    job->workload =
        forecast_workload(forecast, &job->reader, job->plan, job->searches.needs.multiply_adds,
                          job->writers, on_gpu ? job->context->gpu->multiply_adds_per_second : 0);
    const double *nominal = job->workload.nominal_seconds;
    double seconds[STAGE_COUNT];
    forecast_predict(forecast, &job->workload, seconds);
    const struct duration expected = {
        .core_seconds =
            seconds[STAGE_DECODE] + (on_gpu ? 0 : seconds[STAGE_FILTER]) + seconds[STAGE_ENCODE],
        .serial_seconds = seconds[STAGE_DECODE],
        .device_seconds = on_gpu ? seconds[STAGE_FILTER] : 0,
    };
    schedule_expect(job->schedule,
                    nominal[STAGE_DECODE] + nominal[STAGE_FILTER] + nominal[STAGE_ENCODE],
                    expected);
    return expected;
}

bool job_take_core(struct job *job)
{
    return schedule_resume(job->schedule) || fail_stopped(job->error);
}

/* Frames pass one at a time, so more of them cost time but hardly any memory. */
static size_t total_pixel_limit(const struct job *job)
{
    enum { FULL_SIZE_FRAMES = 16 };
    return job->input->max_pixels * FULL_SIZE_FRAMES;
}

size_t job_frame_pixel_limit(const struct job *job, const struct source_info *source)
{
    /* Pages differ, so each has its own pixels and an equal share of what they leave. */
    const size_t own = source->pages.pixels ? shape_pixels(source->shape) : 0;
    const size_t spare = total_pixel_limit(job) - source->pages.pixels;
    return MIN(job->input->max_pixels, own + spare / source->frames);
}

bool job_check_pixels(const struct job *job, const struct source_info *source)
{
    const size_t limit = job->input->max_pixels, total_limit = total_pixel_limit(job);
    const bool several_pages = source->paged && source->frames > 1;
    const struct shape shape = several_pages ? source->pages.largest : source->shape;
    const size_t frames = source->animated ? source->first_frame + source->frames : 1;
    if (frames > 1 && shape_pixels(shape) > MIN(limit, total_limit / frames))
        return fail(
            job->error, ERROR_IMAGE_TOO_LARGE,
            "the animation has %zu frames of %dx%d, and the limit for so many frames is %zu "
            "pixels each",
            frames, shape.width, shape.height, MIN(limit, total_limit / frames));
    if (shape_pixels(shape) > limit)
        return fail(job->error, ERROR_IMAGE_TOO_LARGE,
                    "%s is %dx%d, which is over the limit of %zu pixels",
                    several_pages ? "a page" : "the image", shape.width, shape.height, limit);
    if (source->pages.pixels > total_limit)
        return fail(job->error, ERROR_IMAGE_TOO_LARGE,
                    "the %zu pages have %zu pixels in all, which is over the limit of %zu",
                    source->frames, source->pages.pixels, total_limit);
    return true;
}

bool fail_in_picture(struct error *error, const struct spec_picture *picture)
{
    if (error->code == ERROR_STOPPED || error->code == ERROR_OVERLOADED)
        return false;
    return fail_at(error, error->code, picture->field, "the %s: %s",
                   picture->use == PICTURE_MASK ? "mask" : "overlay", error->detail);
}

bool job_allow_more_scratch(struct job *job, struct reader *reader)
{
    struct source_info *info = &reader->info;
    const size_t lacking =
        info->worst_scratch_bytes - MIN(info->scratch_bytes, info->worst_scratch_bytes);
    const size_t more = MIN(lacking, account_room(job->work->account));
    /* A crumb of the budget is not worth another decoding. */
    if (!reader->out_of_scratch || more == 0 || more < MIN(lacking, info->scratch_bytes / 8))
        return false;
    info->scratch_bytes += more;
    *job->error = (struct error){0};
    return true;
}

void job_discard_frame(struct job *job)
{
    cpu_buffer_free(&job->buffers, 0);
    job->inputs[0] = (struct image){0};
}

void job_discard_files(struct job *job)
{
    for (struct writer *writer = job->writers; writer < job->writers + PLAN_MAX_RESULTS; writer++)
        writer_discard(writer);
}

void job_discard_animations(struct job *job)
{
    for (int i = 0; i < PLAN_MAX_RESULTS; i++)
        animation_encoder_free(&job->animations[i]);
}

void job_close_converter(struct job *job)
{
    if (job->converter.broken || job->notes.broken_colour)
        colour_warn_unusable(&job->result->warnings);
    converter_close(&job->converter);
    job->converter = (struct converter){0};
}

void job_attach_metadata(struct job *job)
{
    for (int i = 0; i < job->plan->result_count; i++) {
        const struct metadata_blocks *blocks = &job->metadata.blocks[i];
        struct colour_info *colour = &job->notes.results[i].colour;
        colour->exif = (struct bytes){blocks->exif.data, blocks->exif.size};
        colour->xmp = (struct bytes){blocks->xmp.data, blocks->xmp.size};
    }
}

void job_discard_metadata(struct job *job)
{
    for (int i = 0; i < PLAN_MAX_RESULTS; i++)
        metadata_blocks_free(&job->metadata.blocks[i]);
}
