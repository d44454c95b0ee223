#include "engine/job_plan.h"
#include "engine/rounds/round.h"

/* For a smaller frame, waking a thread takes longer than decoding. */
#define LEAST_BYTES_AHEAD (64 * KIB)

/* The helper is a process of its own, and so runs ahead anyway. */
static bool decodes_ahead(const struct job *job, unsigned threads)
{
    return job_is_animated(job) && threads > 1 && !job->reader.codec->remote &&
           shape_bytes(job->reader.info.shape) >= LEAST_BYTES_AHEAD;
}

struct round_memory decode_round_memory(struct job *job, unsigned threads)
{
    const struct source_info *info = &job->reader.info;
    struct round_memory memory = {
        .lasting = info->colour.icc.size + converter_bytes(job->notes.conversions[0]),
        .passing = job->plan->buffer_bytes[0],
    };
    if (job->reader.keeps_blocks)
        memory.lasting += info->block_bytes;
    /* An animation's reader keeps its canvas from one frame to the next. */
    if (info->animated && info->first_frame + info->frames > 1)
        memory.lasting += info->scratch_bytes;
    else if (!job->inputs[0].pixels)
        memory.passing += info->scratch_bytes;
    if (decodes_ahead(job, threads))
        memory.lasting += job->plan->buffer_bytes[0];
    return memory;
}

static void prepare_next(struct job *job)
{
    job->next = (struct job_decoding){.frame.shape = job->plan->inputs[0].shape,
                                      .buffer_bytes = job->plan->buffer_bytes[0],
                                      .conversion = job->notes.conversions[0]};
}

static void decode(struct job *job, struct work *work)
{
    struct job_decoding *next = &job->next;
    struct reader *reader = &job->reader;
    struct error *error = &next->error;
    next->frame = image_at(memory_alloc(next->buffer_bytes), next->frame.shape);
    next->done =
        (next->frame.pixels || fail_out_of_memory(error)) &&
        (job_is_animated(job) ? reader_read_next(reader, &next->frame, &next->delay_ms, work, error)
                              : reader_read(reader, &next->frame, work, error)) &&
        converter_run(&job->converter, next->conversion, &next->frame, work, error);
}

/* The job's work, but with no more threads to spread over. */
struct lone_work {
    struct work work;
    struct work *whole;
};

static bool lone_work_proceed(struct work *work)
{
    return work_continue(((struct lone_work *)work)->whole);
}

static void decode_ahead(void *context, size_t index, unsigned thread)
{
    (void)index, (void)thread;
    struct job *job = context;
    struct lone_work lone = {{.threads = 1, .proceed = lone_work_proceed}, job->work};
    decode(job, &lone.work);
}

void decode_round_abandon(struct job *job)
{
    if (job->next.under_way)
        parallel_finish(&job->next.batch, false);
    image_free(&job->next.frame);
}

/* Makes the next frame the one in hand. */
static bool decode_on_host(struct job *job)
{
    struct job_decoding *next = &job->next;
    job_discard_frame(job);
    if (!job_take_core(job))
        return false;
    if (next->under_way) {
        parallel_finish(&next->batch, true);
    } else {
        prepare_next(job);
        decode(job, job->work);
    }
    const bool done = next->done;
    job->inputs[0] = next->frame;
    job->buffers.blocks[0] = next->frame.pixels;
    job->buffers.bytes[0] = next->buffer_bytes;
    job->delay_ms = next->delay_ms;
    *job->error = next->error;
    prepare_next(job);
    if (!done)
        return job->error->code == ERROR_NONE && fail_stopped(job->error);
    next->under_way =
        decodes_ahead(job, job->work->threads) && job->frames_done + 1 < job->reader.info.frames;
    if (next->under_way)
        parallel_start(&next->batch, job->schedule, decode_ahead, job);
    return true;
}

bool decode_round_run(struct job *job)
{
    if (job->device.file_bytes > 0 && !job->device.declined_file)
        job->device.file = job->context->gpu->unpack(&job->reader, job->work);
    if (job->device.file)
        return true;

    const struct image *frame = &job->inputs[0];
    schedule_note_start(job->schedule);
    const bool decoded = decode_on_host(job);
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
