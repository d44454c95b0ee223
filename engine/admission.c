#include "engine/admission.h"

#include "engine/rounds/device.h"

static size_t peak_bytes(struct job *job, const struct round *rounds, size_t count,
                         unsigned threads)
{
    size_t lasting = 0, passing = 0;
    for (size_t i = 0; i < count; i++) {
        const struct round_memory memory = rounds[i].memory(job, threads);
        lasting += memory.lasting;
        passing = MAX(passing, memory.passing);
    }
    return lasting + passing;
}

/* The pictures that earlier rounds have left in the host's memory. */
static size_t kept_bytes(const struct job *job)
{
    const bool has_blocks = job->reader.keeps_blocks && job->inputs[0].pixels;
    size_t bytes = has_blocks ? job->reader.info.block_bytes : 0;
    for (int i = 0; i < job->plan->buffer_count; i++)
        bytes += job->buffers.bytes[i];
    return bytes;
}

/* What readers and encoders keep from one frame to the next. */
static size_t lasting_bytes(struct job *job, const struct round *rounds, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; job->frames_done > 0 && i < count; i++)
        bytes += rounds[i].memory(job, job->work->threads).lasting;
    return bytes;
}

/* A job that has encoded some frames keeps its rank, and is not refused for its length. */
static bool take_place(struct job *job)
{
    if (job->frames_done > 0)
        return true;
    const struct duration expected = job_rank(job);
    return !schedule_would_miss(job->schedule, expected,
                                roster_work_ahead(&job->context->roster, job->schedule)) ||
           fail_too_busy(job->error);
}

/* Waking a thread for each stage costs more than it saves, unless it gets this much of the job. */
static unsigned useful_threads(const struct job *job)
{
    const double seconds_for_a_thread = 0.0005, *nominal = job->workload.nominal_seconds;
    const double seconds = nominal[STAGE_DECODE] +
                           forecast_filter_seconds(job->plan, job->searches.needs.multiply_adds) +
                           nominal[STAGE_ENCODE];
    return (unsigned)CLAMP(seconds / seconds_for_a_thread, 1, job->context->options.threads);
}

/* One thread needs less memory than many. A job makes do with one if that spares it a wait, or if
 * many would take most of the budget. */
static bool take_memory(struct job *job, unsigned threads, size_t for_many, size_t for_one)
{
    struct work *work = job->work;
    struct account *account = work->account;
    work->threads = threads;
    if (account_try_grant(account, for_many, job->schedule->rank))
        return true;
    work->threads = 1;
    if (account_try_grant(account, for_one, job->schedule->rank))
        return true;
    if (for_many + memory_limit() / 4 <= account->granted + account_room(account))
        work->threads = threads;
    return work_take_memory(work, work->threads > 1 ? for_many : for_one, job->error);
}

static bool wait_for_turn(struct job *job, const struct round *rounds, size_t count)
{
    /* Running jobs may be waiting for the device, so one that waits for them must not hold it. */
    device_leave(job);
    account_lower_grant(job->work->account, kept_bytes(job) + lasting_bytes(job, rounds, count));

    const size_t for_one = peak_bytes(job, rounds, count, 1);
    if (!account_check_grant(job->work->account, for_one, job->error) || !take_place(job))
        return false;
    /* The core comes first, so that a job that is still in line holds no grant. With its new rank,
     * the job gives way here to any that rank lower. */
    if (!work_continue(job->work))
        return fail_stopped(job->error);
    const unsigned threads = useful_threads(job);
    return take_memory(job, threads, peak_bytes(job, rounds, count, threads), for_one);
}

bool job_admit(struct job *job, const struct round *rounds, size_t count)
{
    if (job->admitted) {
        const size_t needed = peak_bytes(job, rounds, count, job->work->threads);
        account_lower_grant(job->work->account, needed);
        /* Waiting would cost a job its hold, and all that it has done there. */
        if (needed <= job->work->account->granted ||
            (job->device.has_frame &&
             account_try_grant(job->work->account, needed, job->schedule->rank)))
            return true;
    }
    job->admitted = wait_for_turn(job, rounds, count);
    job_lap(job, STAGE_DECODE);
    return job->admitted;
}
