/* A request's life, in order: read the spec, plan, wait for admission, run, deliver. */
#include "engine/job.h"

#include "engine/admission.h"
#include "engine/job_gpu.h"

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
                          job->context->options.kernels, job->error);
    spec_keys_destroy(job->input.keys);
    image_free(&kernel);
    if (reserved)
        memory_release(reserved);
    return spec;
}

static bool check_pixels(const struct source_info *source, size_t max_pixels, struct error *error)
{
    const struct shape shape = source->shape;
    if (shape_pixels(shape) <= max_pixels / source->frames)
        return true;
    if (source->frames == 1)
        return fail(error, ERROR_IMAGE_TOO_LARGE,
                    "the image is %dx%d, which is over this server's limit of %zu pixels",
                    shape.width, shape.height, max_pixels);
    return fail(error, ERROR_IMAGE_TOO_LARGE,
                "the animation has %zu frames of %dx%d, which is over this server's limit of %zu "
                "pixels in all",
                source->frames, shape.width, shape.height, max_pixels);
}

/* Reads only the image's headers. */
static bool open_source(struct job *job, const struct spec *spec)
{
    if (job->input.not_an_image)
        return fail(job->error, ERROR_UNSUPPORTED_FORMAT, "%s", job->input.not_an_image);
    return reader_open_for(&job->reader, job->input.image, &job->result->warnings,
                           &job->schedule->work, job->error) &&
           (!spec_wants_all_frames(spec) || reader_open_animation(&job->reader, job->error)) &&
           check_pixels(&job->reader.info, job->context->options.max_pixels, job->error);
}

static bool make_plan(struct job *job, struct spec *spec)
{
    const struct source_info *source = &job->reader.info;
    job->asked_backend = spec_backend(spec);
    spec_warn(spec, source, &job->result->warnings);
    if (!spec_settle_format(spec, &job->reader, job->input.accepts_webp, job->error))
        return false;
    job->plan = spec_plan(spec, source, job->context->options.max_pixels / source->frames,
                          &job->colour, job->error);
    if (!job->plan && source->frames > 1 && job->error->code == ERROR_IMAGE_TOO_LARGE)
        fail_at(job->error, ERROR_IMAGE_TOO_LARGE, job->error->field, "for each of %zu frames, %s",
                source->frames, job->error->detail);
    return job->plan != NULL;
}

static bool open_writer(struct job *job, const struct spec *spec)
{
    const struct source_info *source = &job->reader.info;
    if (!writer_open(&job->writer, spec_output(spec), job->plan->results[0].shape,
                     &job->colour.written, job->error))
        return false;
    job->writer.animated = source->frames > 1;
    job->animation = (struct animation_encoder){
        .writer = &job->writer, .frames = source->frames, .plays = source->plays};
    return true;
}

static bool choose_backend(struct job *job)
{
    const bool usable = job->context->gpu && !job->context->gpu_lost;
    if (job->asked_backend == BACKEND_GPU && !usable)
        return fail_at(job->error, ERROR_GPU_UNAVAILABLE, "backend",
                       "this server has no usable GPU; leave backend out to use its CPU");
    job->result->backend = usable && job->asked_backend != BACKEND_CPU ? BACKEND_GPU : BACKEND_CPU;
    return true;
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
    const struct image result = cpu_result(&job->buffers, job->plan, 0);
    return job_encode_on_host(job, &result);
}

static bool run(struct job *job)
{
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
    result->file = job->writer.file;
    result->file.data = memory_fit(result->file.data, result->file.size);
    const struct codec *codec = job->writer.options.codec;
    result->media_type = codec->media_type;
    result->extension = codec->synonym ? codec->synonym : codec->name;
    result->width = job->writer.shape.width;
    result->height = job->writer.shape.height;
    if (job->colour.broken || job->converter.broken)
        colour_warn_unusable(&result->warnings);
    job->context->pixels += shape_pixels(job->reader.info.shape) * job->reader.info.frames;
}

/* Of the grant, only a still's file outlives the job. An animation's was reserved as it grew. */
static void clean_up(struct job *job)
{
    cpu_buffers_free(&job->buffers);
    converter_close(&job->converter);
    reader_close(&job->reader);
    animation_encoder_free(&job->animation);
    if (job->granted)
        memory_end_grant(&job->grant, job->writer.animated ? 0 : job->result->file.size);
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
    result->format_is_auto = spec && spec_format_is_auto(spec);
    const bool planned =
        spec && open_source(&job, spec) && make_plan(&job, spec) && open_writer(&job, spec);
    spec_destroy(spec);
    const bool admitted = planned && choose_backend(&job) && job_admit(&job);
    job_lap(&job, STAGE_DECODE);

    if (admitted) {
        const bool done = run(&job);
        if (done)
            deliver(&job);
        if (done || schedule->stop_reason == ERROR_DEADLINE_EXCEEDED)
            forecast_learn(&context->forecast, &job.workload, job.cost, done);
    }
    clean_up(&job);
}
