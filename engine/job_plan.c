#include "engine/job_plan.h"

#include "engine/job_searches.h"
#include "engine/rounds/device.h"

static bool make_plan(struct job *job)
{
    const struct source_info *source = &job->reader.info;
    struct plan_sources sources = {
        .image = source,
        .frame = job_frame(job),
        .codec = job->reader.codec,
        .accepts_webp = job->input->accepts_webp,
        .with_metadata = job->metadata.found,
        .shrink = job->reader.shrink,
        .findings = job->searches.findings,
        .findings_count = job->searches.done,
        .pictures = &job->pictures,
        .max_pixels = job_frame_pixel_limit(job, source),
        .work = job->work,
        .warnings = &job->result->warnings,
    };
    for (int i = 0; i < job->pictures.count; i++)
        sources.picture_infos[i] = &job->picture_readers[i].info;
    job->plan = spec_plan(job->spec, &sources, &job->notes, job->error);
    if (!job->plan && source->frames > 1 && job->error->code == ERROR_IMAGE_TOO_LARGE)
        fail_at(job->error, ERROR_IMAGE_TOO_LARGE, job->error->field, "for each of %zu %s, %s",
                source->frames, source->paged ? "pages" : "frames", job->error->detail);
    else if (!job->plan && source->paged && job->frames_done > 0)
        fail_at(job->error, job->error->code, job->error->field, "on page %zu (counted from 0), %s",
                job_frame(job), job->error->detail);
    if (!job->plan)
        return false;
    job_size_searches(job);
    cpu_buffers_trim(&job->buffers, job->plan);
    job->filtering.threads = 0;
    return true;
}

static bool open_writers(struct job *job)
{
    const struct source_info *source = &job->reader.info;
    for (int i = 0; i < job->plan->result_count; i++) {
        const struct result_note *note = &job->notes.results[i];
        struct writer *writer = &job->writers[i];
        if (job->frames_done > 0 && !source->paged &&
            !shape_equals(writer->shape, job->plan->results[i].shape))
            return fail(job->error, ERROR_INTERNAL, "an animation's frames differ in layout");
        if (!writer_open(writer, &note->options, job->plan->results[i].shape, &note->colour,
                         job->error))
            return spec_fail_within_result(note->name[0], i, job->error);
        writer->source = &job->reader;
        job->reader.keeps_blocks |= note->options.keeps_blocks;
        job->limits[i].max_bytes = note->max_bytes;
        job->limits[i].has_jpeg_pages |= note->options.jpeg_page;
        if (job->limits[i].next_quality)
            writer->options.quality = job->limits[i].next_quality;
        writer->animated = job_is_animated(job);
        if (job->frames_done == 0)
            job->animations[i] = (struct animation_encoder){
                .writer = writer, .frames = source->frames, .plays = source->plays};
    }
    job_attach_metadata(job);
    return true;
}

static bool choose_backend(struct job *job)
{
    /* A job that the device has failed stays on the CPU. */
    const bool on_gpu = job_may_use_gpu(job) && job->result->backend != BACKEND_CPU;
    if (job->asked_backend == BACKEND_GPU && !on_gpu)
        return fail_at(job->error, ERROR_GPU_UNAVAILABLE, "backend",
                       "blurd has no usable GPU; leave backend out to use the CPU");
    job->result->backend = on_gpu ? BACKEND_GPU : BACKEND_CPU;
    /* Only the host composes frames, and only it has lcms2. */
    if (on_gpu && !job_is_animated(job) && job_frame(job) == 0 &&
        !conversion_is_needed(job->notes.conversions[0]))
        job->device.file_bytes = job->context->gpu->unpack_bytes(&job->reader);
    return true;
}

bool job_plan(struct job *job)
{
    return job->plan || (make_plan(job) && open_writers(job) && choose_backend(job));
}

bool job_revise_plan(struct job *job)
{
    struct plan *old = job->plan;
    const bool ok = make_plan(job) && open_writers(job) &&
                    (plans_start_alike(old, job->plan, job->passes_done) ||
                     fail(job->error, ERROR_INTERNAL, "the findings changed an earlier pass"));
    if (job->plan)
        plan_destroy(old);
    else
        job->plan = old;
    return ok;
}

void job_drop_plan(struct job *job)
{
    if (!job->plan)
        return;
    /* Any pass may have written over the frame. */
    if (job->filtered || job->passes_done > 0 || !job->inputs[0].pixels)
        job_discard_frame(job);
    device_leave(job);
    job_discard_files(job);
    for (int i = job->plan->input_count; i < job->plan->buffer_count; i++)
        cpu_buffer_free(&job->buffers, i);
    if (job->frames_done == 0)
        job_discard_animations(job);
    plan_destroy(job->plan);
    job->plan = NULL;
    job->filtered = false;
    job->passes_done = 0;
    /* Part way through its frames, a job keeps its rank, and its grant if that is enough. */
    job->admitted &= job->frames_done > 0 && job_has_frames_left(job);
}
