#include "engine/job_plan.h"
#include "engine/rounds/round.h"

struct round_memory decode_round_memory(const struct job *job, unsigned threads)
{
    (void)threads;
    const struct source_info *info = &job->reader.info;
    struct round_memory memory = {
        .lasting = info->colour.icc.size + converter_bytes(job->notes.conversions[0]),
        .passing = job->plan->buffer_bytes[0],
    };
    /* An animation's reader keeps its canvas from one frame to the next. */
    if (job_is_animated(job))
        memory.lasting += info->scratch_bytes;
    else if (!job->inputs[0].pixels)
        memory.passing += info->scratch_bytes;
    return memory;
}

static bool decode_on_host(struct job *job, struct image *frame)
{
    struct reader *reader = &job->reader;
    return job_take_core(job) && cpu_input(&job->buffers, job->plan, 0, frame, job->error) &&
           (job_is_animated(job)
                ? reader_read_next(reader, frame, &job->delay_ms, job->work, job->error)
                : reader_read(reader, frame, job->work, job->error)) &&
           converter_run(&job->converter, job->notes.conversions[0], frame, job->work, job->error);
}

bool decode_round_run(struct job *job)
{
    if (job->device.file_bytes > 0 && !job->device.declined_file)
        job->device.file = job->context->gpu->unpack(&job->reader, job->work);
    if (job->device.file)
        return true;

    struct image *frame = &job->inputs[0];
    schedule_note_start(job->schedule);
    const bool decoded = decode_on_host(job, frame);
    job_lap(job, STAGE_DECODE);
    if (decoded && (job->reader.shrink == 1 || shrink_is_faithful(job->shrink, frame, job->work)))
        return true;

    job_discard_frame(job);
    if (decoded) {
        /* The pixels show that shrinking would alias. The plan was made for the shrunk size. */
        job->reader.shrink = 1;
        job_drop_plan(job);
    } else if (!job_allow_more_scratch(job, &job->reader)) {
        return false;
    }
    job->cost[STAGE_DECODE] = 0; /* The forecast should learn from one decoding, not two. */
    return true;
}
