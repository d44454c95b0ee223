#include "engine/admission.h"

#include "engine/job_pictures.h"

bool fail_too_busy(struct error *error)
{
    return fail(error, ERROR_OVERLOADED,
                "the server is too busy to finish this within its deadline; try again shortly");
}

struct duration job_rank(struct job *job)
{
    struct forecast *forecast = &job->context->forecast;
    const bool on_gpu = job_is_on_gpu(job);
    job->workload = forecast_workload(forecast, &job->reader, job->plan, job->writers,
                                      on_gpu ? job->context->gpu->multiply_adds_per_second : 0);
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

static size_t held_bytes(const struct job *job)
{
    return job->input.held_bytes + job->pictures.arena.reserved +
           (job->plan ? job->plan->reserved_bytes : 0);
}

bool job_check_memory(const struct job *job, size_t bytes)
{
    const size_t needed = held_bytes(job) + bytes, limit = memory_limit();
    return needed <= limit ||
           fail(job->error, ERROR_IMAGE_TOO_LARGE,
                "this request needs %zu MiB and the server's memory budget is %zu MiB; send a "
                "smaller image",
                div_up(needed, MIB), limit / MIB);
}

/* What a job has from start to end: its profile, lcms2's tables, and its masks and overlays. */
static size_t lasting_bytes(const struct job *job)
{
    return job->reader.info.colour.icc.size + converter_bytes(job->notes.conversions[0]) +
           plan_picture_bytes(job->plan);
}

/* Like the two functions after it, this leaves out what lasting_bytes() counts. */
static size_t filtering_bytes(const struct job *job, unsigned threads)
{
    return cpu_run_bytes(job->plan, threads) - plan_picture_bytes(job->plan);
}

/* The reader and the encoders all keep pictures from one frame to the next. */
static size_t animation_bytes(const struct job *job, unsigned threads)
{
    size_t bytes = job->reader.info.scratch_bytes + filtering_bytes(job, threads);
    for (int i = 0; i < job->plan->result_count; i++)
        bytes += animation_encoder_bytes(&job->writers[i], threads) +
                 (job_is_on_gpu(job) ? shape_bytes(job->writers[i].shape) : 0);
    return bytes;
}

static size_t still_bytes(const struct job *job, unsigned threads)
{
    const struct plan *plan = job->plan;
    size_t encoding = 0, fetching = 0;
    for (int i = 0; i < plan->result_count; i++) {
        const size_t encoder = writer_bytes(&job->writers[i], threads);
        encoding += plan->buffer_bytes[plan->results[i].buffer] + encoder;
        fetching += MAX(encoder, shape_bytes(plan->results[i].shape));
    }
    const size_t source = plan->buffer_bytes[0], decoding = source + job->reader.info.scratch_bytes;
    const size_t filtering = filtering_bytes(job, threads);
    const size_t peak = MAX(MAX(decoding, filtering), encoding);
    if (!job_is_on_gpu(job))
        return peak;
    /* The source, in either form, is kept until the device has delivered. */
    const size_t unpacked = job->context->gpu->unpack_bytes(&job->reader);
    return MAX(peak, MAX(source, unpacked) + fetching);
}

/* The most that any one stage needs. A job for the GPU counts the CPU's needs too, so that it can
 * always fall back. */
static size_t peak_bytes(const struct job *job, unsigned threads)
{
    const size_t pictures = job_pictures_scratch_bytes(job);
    const size_t frames =
        job_is_animated(job) ? animation_bytes(job, threads) : still_bytes(job, threads);
    return lasting_bytes(job) + MAX(pictures, frames);
}

static void ask_for_threads(struct job *job, unsigned threads)
{
    job->schedule->work.threads = threads;
    job->grant = (struct memory_grant){
        .bytes = peak_bytes(job, threads), .held = held_bytes(job), .rank = job->schedule->rank};
    job->animation_bytes = memory_limit() - MIN(job->grant.held + job->grant.bytes, memory_limit());
}

/* Waking a thread for each stage costs more than it saves, unless it gets this much of the job. */
static unsigned useful_threads(const struct job *job)
{
    const double seconds_for_a_thread = 0.0005, *nominal = job->workload.nominal_seconds;
    const double seconds =
        nominal[STAGE_DECODE] + forecast_filter_seconds(job->plan) + nominal[STAGE_ENCODE];
    return (unsigned)CLAMP(seconds / seconds_for_a_thread, 1, job->context->options.threads);
}

/* One thread needs less memory than many, so a job makes do with one if that spares it a wait. */
static bool take_memory(struct job *job)
{
    const unsigned threads = useful_threads(job);
    ask_for_threads(job, threads);
    const bool all_could_fit = job->grant.held + job->grant.bytes <= memory_limit() / 4 * 3;
    job->granted = memory_try_grant(&job->grant);
    if (!job->granted) {
        ask_for_threads(job, 1);
        job->granted = memory_try_grant(&job->grant);
    }
    if (job->granted)
        return true;
    ask_for_threads(job, all_could_fit ? threads : 1);
    return schedule_await_memory(job->schedule, &job->grant, &job->granted, job->error);
}

bool job_admit(struct job *job)
{
    if (!job_check_memory(job, peak_bytes(job, 1)))
        return false;
    const struct duration expected = job_rank(job);
    if (schedule_would_miss(job->schedule, expected,
                            roster_work_ahead(&job->context->roster, job->schedule)))
        return fail_too_busy(job->error);
    /* First the core, which it now yields to any job of a lower rank: a job that is still in line
     * should hold no memory. */
    return (work_continue(&job->schedule->work) || fail_stopped(job->error)) && take_memory(job);
}
