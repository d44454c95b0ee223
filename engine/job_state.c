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

bool job_decode_on_host(struct job *job)
{
    if (job->source.pixels)
        return true;
    if (!schedule_resume(job->schedule))
        return fail_stopped(job->error);
    struct work *work = &job->schedule->work;
    const bool ok =
        cpu_input(&job->buffers, job->plan, 0, &job->source, job->error) &&
        (job->writer.animated
             ? reader_read_next(&job->reader, &job->source, &job->delay_ms, work, job->error)
             : reader_read(&job->reader, &job->source, work, job->error)) &&
        (job->colour.host_profile.size == 0 ||
         converter_run(&job->converter, job->colour.host_profile, &job->source, work, job->error));
    job_lap(job, STAGE_DECODE);
    return ok;
}

bool job_encode_on_host(struct job *job, const struct image *result)
{
    if (!schedule_resume(job->schedule))
        return fail_stopped(job->error);
    struct work *work = &job->schedule->work;
    const bool ok = job->writer.animated ? animation_encoder_add(&job->animation, result,
                                                                 job->delay_ms, work, job->error)
                                         : writer_write(&job->writer, result, work, job->error);
    job->source = (struct image){0};
    job_lap(job, STAGE_ENCODE);
    return ok;
}
