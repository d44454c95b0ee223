/* A request's life. Its spec is parsed and its files' headers are read. It then runs *rounds* until
 * every frame is encoded, and hands over the files. Any failure ends it, with job->error filled.
 *
 * A round makes one thing that the job lacks, and leaves that in `struct job` for the later ones,
 * in the host's memory or on the GPU. No round calls another. To have something done again, a round
 * changes how it is to be done and leaves the thing missing:
 *
 *   - a JPEG that was decoded shrunk has too much detail for that: it calls job_drop_plan(), and
 *     the job is planned and decoded at full size;
 *   - a decoder in blurd-helper ran out of memory: it is allowed more, and decodes again;
 *   - the GPU's decoder is unsure of a file: the host decodes it;
 *   - the GPU fails: the CPU filters.
 *
 * A plan is made for one frame, and holds until engine/job_frames.c finds that the job has passed
 * its last: a page has its own size, and a region may be for some frames only.
 *
 * A new kind of round is a file in engine/rounds/ and a line in the table below, ahead of the
 * rounds that use what it makes. */
#include "engine/job.h"

#include <string.h>

#include "engine/admission.h"
#include "engine/job_frames.h"
#include "engine/job_open.h"
#include "engine/job_plan.h"
#include "engine/job_searches.h"

static bool has_pictures_to_decode(const struct job *job)
{
    return job->pictures_decoded < job->pictures.count;
}

static bool has_frame_to_decode(const struct job *job)
{
    return job_has_frames_left(job) && !job->inputs[0].pixels && !job->device.file;
}

static bool has_frame_to_filter(const struct job *job)
{
    return job_has_frames_left(job) && !job->filtered;
}

static bool has_files_to_fit(const struct job *job)
{
    return !job->fitted;
}

/* For each kind: whether it is due, how much memory it needs, and how it runs. The first that is
 * due runs next, again and again for as long as it stays due. In an animation, decoding, finding,
 * filtering and encoding take turns for each frame. */
static const struct round rounds[] = {
    /* Has the helper make the results' EXIF and XMP, if the spec asks for any. */
    {metadata_round_is_due, metadata_round_memory, metadata_round_run},
    /* Decodes one mask or overlay, on the host. */
    {has_pictures_to_decode, picture_round_memory, picture_round_run},
    /* Decodes a frame on the host, or takes its file apart for the device's decoder. In an
     * animation, an idle core then starts on the next frame. */
    {has_frame_to_decode, decode_round_memory, decode_round_run},
    /* Finds the faces or the person that one step seeks in that frame, and revises the plan. */
    {find_round_is_due, find_round_memory, find_round_run},
    /* Runs the plan on that frame, on the CPU or the GPU. The results stay where they were made. */
    {has_frame_to_filter, filter_round_memory, filter_round_run},
    /* Encodes the results into their files. The frame is done when this round says so. */
    {job_has_frames_left, encode_round_memory, encode_round_run},
    /* Holds the files to `max_bytes`. For another try at an animation, it starts the job again. */
    {has_files_to_fit, fit_round_memory, fit_round_run},
};

static const struct round *next_round(const struct job *job)
{
    for (const struct round *round = rounds; round < rounds + COUNT_OF(rounds); round++)
        if (round->is_due(job))
            return round;
    return NULL;
}

/* Planning does nothing if the job still has its plan. Admission waits for a core and for all the
 * memory that the rounds will need, so it too seldom has more to do after the first round. Both
 * can change which round is due. */
static bool run_rounds(struct job *job)
{
    while (next_round(job))
        if (!job_plan(job) || !job_admit(job, rounds, COUNT_OF(rounds)) ||
            !next_round(job)->run(job) || !job_follow_frames(job))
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
            .quality = size_limit_quality(&job->limits[i], &job->writers[i]),
        };
        memcpy(result->files[i].name, note->name, sizeof note->name);
        *written = (struct buffer){0};
    }
    const struct source_info *source = &job->reader.info;
    job->context->pixels +=
        source->pages.pixels ? source->pages.pixels : shape_pixels(source->shape) * source->frames;
}

static void clean_up(struct job *job)
{
    decode_round_abandon(job);
    job_close_converter(job);
    job_drop_plan(job);
    job_discard_animations(job);
    for (int i = 0; i < PLAN_MAX_RESULTS; i++)
        memory_free(job->limits[i].file.data);
    job_discard_metadata(job);
    job_discard_findings(job);
    cpu_buffers_free(&job->buffers);
    job_close(job);
}

void job_run(struct job_context *context, const struct job_input *input, struct schedule *schedule,
             struct job_result *result)
{
    struct job job = {
        .context = context,
        .input = input,
        .schedule = schedule,
        .work = &schedule->work,
        .result = result,
        .error = &result->error,
        .lap.clock = schedule->arrival,
    };
    const bool done = job_open(&job) && run_rounds(&job);
    if (done)
        deliver(&job);
    if (done || schedule->stop_reason == ERROR_DEADLINE_EXCEEDED)
        forecast_learn(&context->forecast, &job.workload, job.cost, done);
    clean_up(&job);
}
