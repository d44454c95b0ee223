/* A request's life, in order: read the spec, plan, wait for admission, run, deliver. */
#include "engine/job.h"

#include <string.h>

#include "engine/admission.h"
#include "engine/job_gpu.h"
#include "engine/job_pictures.h"

/* Leaves `*reserved` bytes reserved, whether or not it fails. */
static bool decode_kernel_file(struct job *job, struct image *kernel, size_t *reserved)
{
    struct error *error = job->error;
    struct reader reader;
    bool ok = reader_open_for(&reader, job->input.kernel_file, NULL, &job->schedule->work, error) &&
              spec_check_kernel_shape(reader.info.shape, error);
    if (ok) {
        const size_t bytes = shape_bytes(reader.info.shape) + reader.info.scratch_bytes;
        ok = job_check_memory(job, bytes) && (memory_reserve(bytes) || fail_budget_full(error));
        *reserved = ok ? bytes : 0;
    }
    ok = ok && image_alloc(kernel, reader.info.shape, error) &&
         reader_read(&reader, kernel, &job->schedule->work, error);
    reader_close(&reader);
    if (!ok && (error->code == ERROR_UNSUPPORTED_FORMAT || error->code == ERROR_CORRUPT_IMAGE))
        fail_at(error, error->code, "kernel", "the kernel file: %s", error->detail);
    return ok;
}

static struct spec *read_spec(struct job *job, const struct job_client *client)
{
    struct spec *spec = NULL;
    struct image kernel = {0};
    size_t reserved = 0;
    job->input.keys = spec_keys_create();
    if (!job->input.keys)
        fail_out_of_memory(job->error);
    else if (client->read(client->context, &job->input, job->error) &&
             (job->input.kernel_file.size == 0 || decode_kernel_file(job, &kernel, &reserved)))
        spec = spec_parse(job->input.kind, job->input.keys, kernel.pixels ? &kernel : NULL,
                          &job->pictures, job->input.kernels, &job->schedule->work, job->error);
    spec_keys_destroy(job->input.keys);
    image_free(&kernel);
    if (reserved)
        memory_release(reserved);
    return spec;
}

/* Reads only the image's headers. */
static bool open_source(struct job *job, const struct spec *spec)
{
    if (job->input.not_an_image)
        return fail(job->error, ERROR_UNSUPPORTED_FORMAT, "%s", job->input.not_an_image);
    return reader_open_for(&job->reader, job->input.image, &job->result->warnings,
                           &job->schedule->work, job->error) &&
           (!spec_wants_all_frames(spec) || reader_open_animation(&job->reader, job->error)) &&
           job_check_pixels(job, &job->reader.info);
}

static bool make_plan(struct job *job, struct spec *spec)
{
    const struct source_info *source = &job->reader.info;
    if (!spec_settle_formats(spec, &job->reader, job->input.accepts_webp, job->error))
        return false;
    struct plan_sources sources = {
        .image = source,
        .shrink = job->reader.shrink,
        .pictures = &job->pictures,
        .max_pixels = job_frame_pixel_limit(job, source->frames),
        .work = &job->schedule->work,
        .warnings = &job->result->warnings,
    };
    for (int i = 0; i < job->pictures.count; i++)
        sources.picture_infos[i] = &job->picture_readers[i].info;
    job->plan = spec_plan(spec, &sources, &job->notes, job->error);
    if (!job->plan && source->frames > 1 && job->error->code == ERROR_IMAGE_TOO_LARGE)
        fail_at(job->error, ERROR_IMAGE_TOO_LARGE, job->error->field, "for each of %zu frames, %s",
                source->frames, job->error->detail);
    return job->plan != NULL;
}

static bool open_writers(struct job *job)
{
    const struct source_info *source = &job->reader.info;
    for (int i = 0; i < job->plan->result_count; i++) {
        const struct result_note *note = &job->notes.results[i];
        struct writer *writer = &job->writers[i];
        if (!writer_open(writer, &note->options, job->plan->results[i].shape, &note->colour,
                         job->error))
            return spec_fail_within_result(note->name[0], i, job->error);
        writer->animated = job_is_animated(job);
        job->animations[i] = (struct animation_encoder){
            .writer = writer, .frames = source->frames, .plays = source->plays};
    }
    return true;
}

static bool may_use_gpu(const struct job *job)
{
    return job->asked_backend != BACKEND_CPU && job->context->gpu && !job->context->gpu_lost;
}

static bool choose_backend(struct job *job)
{
    const bool on_gpu = may_use_gpu(job);
    if (job->asked_backend == BACKEND_GPU && !on_gpu)
        return fail_at(job->error, ERROR_GPU_UNAVAILABLE, "backend",
                       "this server has no usable GPU; leave backend out to use its CPU");
    job->result->backend = on_gpu ? BACKEND_GPU : BACKEND_CPU;
    return true;
}

static bool admit(struct job *job)
{
    return choose_backend(job) && job_admit(job);
}

/* Runs the job as far as decoding, with the decoder doing part of the first step. Only then does it
 * show whether the picture bears that. If not, this leaves the job as it was, without a plan. */
static bool try_shrinking(struct job *job, struct spec *spec, struct shrink shrink)
{
    job->reader.shrink = shrink.factor;
    job->input.held_bytes += spec_held_bytes(spec);
    const bool admitted = make_plan(job, spec) && open_writers(job) && admit(job);
    job->input.held_bytes -= spec_held_bytes(spec);
    job_lap(job, STAGE_DECODE);
    if (!admitted)
        return false;
    schedule_note_start(job->schedule);
    if (!job_decode_on_host(job))
        return false;
    if (shrink_is_faithful(shrink, &job->inputs[0], &job->schedule->work))
        return true;

    job->reader.shrink = 1;
    job->inputs[0] = (struct image){0};
    job->cost[STAGE_DECODE] = 0;
    cpu_buffers_free(&job->buffers);
    converter_close(&job->converter);
    memory_end_grant(&job->grant, 0);
    job->granted = false;
    plan_destroy(job->plan);
    job->plan = NULL;
    return true;
}

static bool plan(struct job *job, struct spec *spec)
{
    job->asked_backend = spec_backend(spec);
    /* The device decodes a whole picture sooner than the host decodes a shrunk one. */
    const struct shrink shrink = spec_shrink(spec, &job->reader.info);
    if (shrink.factor > 1 && !may_use_gpu(job) && !try_shrinking(job, spec, shrink))
        return false;
    return job->plan || (make_plan(job, spec) && open_writers(job));
}

static bool run_frame_on_cpu(struct job *job)
{
    if (!job_decode_on_host(job))
        return false;
    if (!schedule_resume(job->schedule))
        return fail_stopped(job->error);
    const bool filtered =
        cpu_run(job->plan, &job->buffers, simd_best(), &job->schedule->work, job->error);
    job_lap(job, STAGE_FILTER);
    if (!filtered)
        return false;
    struct image results[PLAN_MAX_RESULTS];
    for (int i = 0; i < job->plan->result_count; i++)
        results[i] = cpu_result(&job->buffers, job->plan, i);
    return job_encode_on_host(job, results);
}

static bool run(struct job *job)
{
    if (!job_decode_pictures(job))
        return false;
    if (job_is_on_gpu(job)) {
        const enum job_gpu_end end = job_run_on_gpu(job);
        if (end != JOB_GPU_FALL_BACK)
            return end == JOB_GPU_DONE;
        job->result->backend = BACKEND_CPU;
        job_rank(job);
    }
    schedule_note_start(job->schedule);
    while (job_has_frames_left(job))
        if (!run_frame_on_cpu(job))
            return false;
    return true;
}

static void deliver(struct job *job)
{
    struct job_result *result = job->result;
    result->file_count = job->plan->result_count;
    for (int i = 0; i < result->file_count; i++) {
        const struct result_note *note = &job->notes.results[i];
        struct buffer *written = &job->writers[i].file;
        result->files[i] = (struct job_file){
            .bytes = {memory_fit(written->data, written->size), written->size},
            .media_type = note->options.codec->media_type,
            .extension = codec_extension(note->options.codec),
            .width = note->width,
            .height = note->height,
        };
        memcpy(result->files[i].name, note->name, sizeof note->name);
        *written = (struct buffer){0};
    }
    if (job->notes.broken_colour || job->converter.broken)
        colour_warn_unusable(&result->warnings);
    job->context->pixels += shape_pixels(job->reader.info.shape) * job->reader.info.frames;
}

/* Of the grant, only a still's files outlive the job. An animation's were reserved as they grew. */
static void clean_up(struct job *job)
{
    size_t kept = 0;
    for (int i = 0; !job_is_animated(job) && i < job->result->file_count; i++)
        kept += job->result->files[i].bytes.size;
    job_discard_files(job);
    for (int i = 0; job->plan && i < job->plan->result_count; i++)
        animation_encoder_free(&job->animations[i]);
    cpu_buffers_free(&job->buffers);
    converter_close(&job->converter);
    job_close_pictures(job);
    reader_close(&job->reader);
    if (job->granted)
        memory_end_grant(&job->grant, kept);
    /* The grant counted on these being held until it ended. */
    host_arena_free(&job->pictures.arena);
    plan_destroy(job->plan);
}

void job_run(struct job_context *context, const struct job_client *client,
             struct schedule *schedule, struct job_result *result)
{
    struct job job = {
        .context = context,
        .schedule = schedule,
        .result = result,
        .error = &result->error,
        .lap.clock = schedule->arrival,
    };
    struct spec *spec = read_spec(&job, client);
    result->format_is_auto = spec && spec_has_auto_format(spec);
    const bool planned =
        spec && open_source(&job, spec) && job_open_pictures(&job) && plan(&job, spec);
    /* A job that shrinks on load has its grant by now, and that counts on the spec being held. */
    if (!job.granted) {
        spec_destroy(spec);
        spec = NULL;
    }
    const bool admitted = planned && (job.granted || admit(&job));
    job_lap(&job, STAGE_DECODE);

    if (admitted) {
        const bool done = run(&job);
        if (done)
            deliver(&job);
        if (done || schedule->stop_reason == ERROR_DEADLINE_EXCEEDED)
            forecast_learn(&context->forecast, &job.workload, job.cost, done);
    }
    clean_up(&job);
    spec_destroy(spec);
}
