#include "engine/job.h"

#include <stdatomic.h>

#include "core/clock.h"
#include "core/log.h"
#include "cpu/cpu.h"

/* Below this, the host decodes a JPEG sooner than the device's kernels can start. */
#define DEVICE_JPEG_MIN_PIXELS ((size_t)1 << 16)

/* Rough speeds of one core, for ranking jobs. */
#define MULTIPLY_ADDS_PER_SECOND 2e10
#define CODEC_BYTES_PER_SECOND 5e8

struct job {
    struct job_context *context;
    struct schedule *schedule;
    struct job_result *result;
    struct error *error;

    struct job_input input;
    enum backend backend;
    struct reader reader;
    struct writer writer;
    struct plan *plan;
    bool on_gpu;
    size_t reserved;
    struct image image; /* The source once it is decoded on the host, and later the result. */

    double lap_start, lap_waited;
};

/* Books the time since the last lap to `stage`, less any wait for a core. */
static void lap(struct job *job, enum stage stage)
{
    const double now = clock_now(), waited = job->schedule->waited - job->lap_waited;
    job->result->seconds[STAGE_QUEUE] += waited;
    job->result->seconds[stage] += MAX(now - job->lap_start - waited, 0);
    job->lap_start = now;
    job->lap_waited = job->schedule->waited;
}

static bool reserve(struct job *job, size_t bytes)
{
    const size_t needed = job->input.held_bytes + job->reserved + bytes, limit = memory_limit();
    if (needed > limit)
        return fail(job->error, ERROR_IMAGE_TOO_LARGE,
                    "this request needs %zu MiB and the server's memory budget is %zu MiB; send "
                    "a smaller image",
                    div_up(needed, MIB), limit / MIB);
    if (!memory_reserve(bytes))
        return fail_budget_full(job->error);
    job->reserved += bytes;
    return true;
}

static void release(struct job *job, size_t bytes)
{
    memory_release(bytes);
    job->reserved -= bytes;
}

static bool decode_kernel_file(struct job *job, struct image *kernel)
{
    struct reader reader;
    const struct bytes file = job->input.kernel_file;
    const bool ok = reader_open(&reader, file, NULL, job->error) &&
                    spec_check_kernel_shape(reader.info.shape, job->error) &&
                    reserve(job, shape_bytes(reader.info.shape) + reader.info.scratch_bytes) &&
                    image_alloc(kernel, reader.info.shape, job->error) &&
                    reader_read(&reader, kernel, &job->schedule->work, job->error);
    reader_close(&reader);
    const enum error_code code = job->error->code;
    if (!ok && (code == ERROR_UNSUPPORTED_FORMAT || code == ERROR_CORRUPT_IMAGE))
        fail_at(job->error, code, "kernel", "the kernel file: %s", job->error->detail);
    return ok;
}

static struct spec *read_spec(struct job *job, const struct job_client *client)
{
    struct spec *spec = NULL;
    struct image kernel = {0};
    job->input.keys = spec_keys_create();
    if (!job->input.keys)
        fail_out_of_memory(job->error);
    else if (client->read(client->context, &job->input, job->error) &&
             (job->input.kernel_file.size == 0 || decode_kernel_file(job, &kernel)))
        spec = spec_parse(job->input.kind, job->input.keys, kernel.pixels ? &kernel : NULL,
                          job->context->options.kernels, job->error);
    spec_keys_destroy(job->input.keys);
    image_free(&kernel);
    release(job, job->reserved);
    return spec;
}

static bool make_plan(struct job *job, const struct spec *spec)
{
    if (!reader_open(&job->reader, job->input.image, &job->result->warnings, job->error))
        return false;
    const struct shape shape = job->reader.info.shape;
    const size_t max_pixels = job->context->options.max_pixels;
    if (shape_pixels(shape) > max_pixels)
        return fail(job->error, ERROR_IMAGE_TOO_LARGE,
                    "the image is %dx%d, which is over this server's limit of %zu pixels",
                    shape.width, shape.height, max_pixels);
    job->backend = spec_backend(spec);
    spec_warn(spec, &job->reader.info, &job->result->warnings);
    job->plan = spec_plan(spec, shape, job->reader.info.orientation, max_pixels, job->error);
    return job->plan && writer_open(&job->writer, spec_output(spec), job->plan->result,
                                    &job->reader.info.colour, job->error);
}

static bool may_decode_on_gpu(const struct job *job)
{
    return job->on_gpu && job->reader.codec == codec_named("jpeg") &&
           shape_pixels(job->reader.info.shape) >= DEVICE_JPEG_MIN_PIXELS;
}

/* A job for the GPU reserves the CPU's needs too, so that it can always fall back. */
static size_t peak_bytes(const struct job *job, unsigned threads)
{
    const struct plan *plan = job->plan;
    const size_t encoder = writer_bytes(&job->writer, threads);
    const size_t filter = cpu_run_bytes(plan, threads);
    size_t peak = MAX(plan->buffer_bytes[0] + MAX(job->reader.info.scratch_bytes, filter),
                      plan->buffer_bytes[plan->result_buffer] + encoder);
    if (job->on_gpu) {
        const size_t scan = may_decode_on_gpu(job) ? jpeg_scan_bytes(job->input.image.size) : 0;
        const size_t held = MAX(plan->buffer_bytes[0], scan);
        peak = MAX(peak, held + MAX(encoder, shape_bytes(plan->result)));
    }
    return peak + plan->table_bytes + job->reader.info.colour.icc.size;
}

/* Takes the job's whole peak at once. Fewer threads need less, so they are tried before refusing.
 */
static bool admit(struct job *job)
{
    job->on_gpu = job->context->gpu && !job->context->gpu_lost && job->backend != BACKEND_CPU;
    if (job->backend == BACKEND_GPU && !job->on_gpu)
        return fail_at(job->error, ERROR_GPU_UNAVAILABLE, "backend",
                       "this server has no usable GPU; leave backend out to use its CPU");
    struct work *work = &job->schedule->work;
    work->threads = job->context->options.threads;
    if (!reserve(job, peak_bytes(job, work->threads))) {
        work->threads = 1;
        if (!reserve(job, peak_bytes(job, 1)))
            return false;
        *job->error = (struct error){0};
    }
    return true;
}

static void rank_by_cost(struct job *job, bool filters_on_cpu)
{
    const struct plan *plan = job->plan;
    const double bytes = (double)(shape_bytes(plan->source) + shape_bytes(plan->result));
    const double filter = filters_on_cpu ? plan_cost(plan) / MULTIPLY_ADDS_PER_SECOND : 0;
    schedule_expect(job->schedule, bytes / CODEC_BYTES_PER_SECOND + filter);
}

static bool decode_on_host(struct job *job)
{
    if (job->image.pixels)
        return true;
    if (!schedule_resume(job->schedule) || !work_continue(&job->schedule->work))
        return fail_stopped(job->error);
    job->image = image_at(memory_alloc(job->plan->buffer_bytes[0]), job->reader.info.shape);
    if (!job->image.pixels)
        return fail_out_of_memory(job->error);
    const bool ok = reader_read(&job->reader, &job->image, &job->schedule->work, job->error);
    lap(job, STAGE_DECODE);
    return ok;
}

static bool encode_on_host(struct job *job)
{
    if (!schedule_resume(job->schedule))
        return fail_stopped(job->error);
    const bool ok = writer_write(&job->writer, &job->image, &job->schedule->work, job->error);
    job->result->file = job->writer.file;
    lap(job, STAGE_ENCODE);
    return ok;
}

static bool run_on_cpu(struct job *job)
{
    job->result->backend = BACKEND_CPU;
    rank_by_cost(job, true);
    if (!decode_on_host(job))
        return false;
    if (!schedule_resume(job->schedule))
        return fail_stopped(job->error);
    const bool ok = cpu_run(job->plan, &job->image, simd_best(), &job->schedule->work, job->error);
    lap(job, STAGE_FILTER);
    return ok && encode_on_host(job);
}

/* From `jpeg`, or if that is NULL from job->image. Leaves the core to others meanwhile. */
static enum gpu_outcome call_gpu(struct job *job, const struct jpeg_scan *jpeg, struct error *why)
{
    const struct gpu_job request = {
        .plan = job->plan,
        .jpeg = jpeg,
        .pixels = &job->image,
        .output = &job->writer.options,
        .colour = &job->reader.info.colour,
        .work = &job->schedule->work,
    };
    struct gpu_result made = {0};
    lap(job, STAGE_DECODE);
    schedule_pause(job->schedule);
    const enum gpu_outcome outcome =
        job->context->gpu->run(job->context->gpu, &request, &made, why);

    double *seconds = job->result->seconds;
    seconds[STAGE_QUEUE] += made.queue_seconds;
    seconds[STAGE_DECODE] += made.decode_seconds;
    seconds[STAGE_FILTER] += made.filter_seconds;
    seconds[STAGE_ENCODE] += made.encode_seconds;
    job->lap_start = clock_now();
    if (outcome == GPU_DONE) {
        image_free(&job->image);
        job->image = made.pixels;
        job->result->file = made.file;
    }
    return outcome;
}

static bool fall_back(struct job *job, enum gpu_outcome outcome, const struct error *why)
{
    struct job_context *context = job->context;
    if (outcome == GPU_LOST && !atomic_exchange(&context->gpu_lost, true)) {
        log_message(LOG_LEVEL_ERROR, "the GPU is lost: %s", why->detail);
        if (context->options.on_gpu_lost)
            context->options.on_gpu_lost(context->options.context);
    } else if (outcome == GPU_FAILED) {
        log_message(LOG_LEVEL_WARN, "a job failed on the GPU: %s", why->detail);
    }
    if (job->backend == BACKEND_GPU)
        return fail_at(job->error, ERROR_GPU_UNAVAILABLE, "backend",
                       "the GPU could not run this request (%s); leave backend out to use the CPU",
                       why->detail);
    context->gpu_fallbacks++;
    return run_on_cpu(job);
}

static bool run_on_gpu(struct job *job)
{
    job->result->backend = BACKEND_GPU;
    rank_by_cost(job, false);
    struct error why = {0};
    struct jpeg_scan scan;
    enum gpu_outcome outcome = GPU_FAILED;
    bool needs_pixels = true;
    if (may_decode_on_gpu(job) && jpeg_scan_read(&scan, job->input.image, job->reader.info.shape)) {
        outcome = call_gpu(job, &scan, &why);
        jpeg_scan_free(&scan);
        /* Without the decoder's scratch, a job that was too large may fit. */
        needs_pixels = outcome == GPU_DOUBTFUL_JPEG || outcome == GPU_TOO_LARGE;
    }
    if (needs_pixels) {
        if (!decode_on_host(job))
            return false;
        outcome = call_gpu(job, NULL, &why);
    }
    if (outcome == GPU_DONE)
        return job->result->file.data || encode_on_host(job);
    return outcome == GPU_STOPPED ? fail_stopped(job->error) : fall_back(job, outcome, &why);
}

/* Of the reservation, only the file's part outlives the job. */
static void deliver(struct job *job)
{
    struct job_result *result = job->result;
    memory_shrink(result->file.data, result->file.size);
    job->reserved -= result->file.size;
    result->media_type = job->writer.options.codec->media_type;
    result->width = job->plan->result.width;
    result->height = job->plan->result.height;
    job->context->pixels += shape_pixels(job->reader.info.shape);
}

void job_run(struct job_context *context, const struct job_client *client,
             struct schedule *schedule, struct job_result *result)
{
    struct job job = {
        .context = context,
        .schedule = schedule,
        .result = result,
        .error = &result->error,
        .lap_start = schedule->arrival,
    };
    struct spec *spec = read_spec(&job, client);
    const bool planned = spec && make_plan(&job, spec);
    spec_destroy(spec);
    lap(&job, STAGE_DECODE);

    if (planned && admit(&job) && (job.on_gpu ? run_on_gpu(&job) : run_on_cpu(&job)))
        deliver(&job);

    image_free(&job.image);
    plan_destroy(job.plan);
    reader_close(&job.reader);
    release(&job, job.reserved);
}
