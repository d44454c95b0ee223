#include "engine/job_open.h"

#include "engine/input_spec.h"
#include "engine/job_frames.h"
#include "engine/job_searches.h"

static bool parse_spec(struct job *job)
{
    job->spec = input_parse_spec(job->input, &job->pictures, job->work, job->error);
    if (!job->spec)
        return false;
    job->result->format_is_auto = spec_has_auto_format(job->spec);
    job->asked_backend = spec_backend(job->spec);
    return true;
}

static bool open_image(struct job *job)
{
    struct reader *reader = &job->reader;
    if (job->input->not_an_image)
        return fail(job->error, ERROR_UNSUPPORTED_FORMAT, "%s", job->input->not_an_image);
    if (!reader_open_for(reader, job->input->image, &job->result->warnings, job->work,
                         job->error) ||
        !job_choose_frames(job))
        return false;
    /* The device decodes a whole picture sooner than the host decodes a shrunk one. */
    if (!job_may_use_gpu(job)) {
        job->shrink = spec_shrink(job->spec, &reader->info);
        reader->shrink = job->shrink.factor;
    }
    return job_check_pixels(job, &reader->info);
}

static bool open_pictures(struct job *job)
{
    for (int i = 0; i < job->pictures.count; i++) {
        const struct spec_picture *picture = &job->pictures.items[i];
        struct reader *reader = &job->picture_readers[i];
        if (!reader_open_for(reader, picture->file, &job->picture_warnings, job->work,
                             job->error) ||
            !job_check_pixels(job, &reader->info))
            return fail_in_picture(job->error, picture);
        if (reader->info.animated)
            warnings_add(&job->picture_warnings,
                         "the picture is animated; its first frame was used");
        if (reader->info.paged)
            warn_of_unread_pictures(reader->codec, &job->picture_warnings);
        warnings_move(&job->result->warnings, &job->picture_warnings, picture->field);
    }
    return true;
}

bool job_open(struct job *job)
{
    return parse_spec(job) && job_get_networks(job) && open_image(job) && open_pictures(job);
}

bool job_reopen_image(struct job *job)
{
    job_discard_frame(job);
    job_discard_animations(job);
    job_discard_findings(job);
    job->result->faces_found = 0;
    reader_close(&job->reader);
    return open_image(job);
}

void job_close(struct job *job)
{
    for (int i = 0; i < job->pictures.count; i++)
        reader_close(&job->picture_readers[i]);
    reader_close(&job->reader);
    host_arena_free(&job->pictures.arena);
    spec_destroy(job->spec);
}
