#include "engine/job_frames.h"

#include "engine/job_plan.h"
#include "engine/job_searches.h"

/* Choosing a later frame counts them all. That is done on a second reader, since it may change how
 * the first frame is read. */
static bool count_frames(struct job *job)
{
    struct reader counter;
    if (!reader_open_for(&counter, job->reader.file, NULL, job->work, job->error))
        return false;
    const bool counted = reader_choose_frame(&counter, 1, job->error);
    job->reader.info.file_frames = counter.info.file_frames;
    reader_close(&counter);
    return counted;
}

bool job_choose_frames(struct job *job)
{
    const struct source_info *image = &job->reader.info;
    if (job->input->keeps_animation && image->animated && !image->more_pictures)
        spec_prefer_all_frames(job->spec);
    if (spec_wants_all_frames(job->spec))
        return reader_open_animation(&job->reader, job->error);
    return reader_choose_frame(&job->reader, spec_frame(job->spec), job->error) &&
           (image->file_frames > 0 || !spec_names_later_frames(job->spec) || count_frames(job));
}

static bool has_overlays(const struct job *job)
{
    for (int i = 0; i < job->pictures.count; i++)
        if (job->pictures.items[i].use != PICTURE_MASK)
            return true;
    return false;
}

static void discard_pictures(struct job *job)
{
    for (int i = 1; i <= job->pictures_decoded; i++) {
        cpu_buffer_free(&job->buffers, i);
        job->inputs[i] = (struct image){0};
    }
    job->pictures_decoded = 0;
}

static bool turn_page(struct job *job)
{
    const struct source_info *page = &job->reader.info;
    const bool had_profile = page->colour.icc.size > 0;
    job_close_converter(job);
    if (!reader_turn_to_page(&job->reader, job_frame(job), job->error))
        return false;
    /* Overlays are converted to the page's colours as they are decoded. */
    if ((had_profile || page->colour.icc.size > 0) && has_overlays(job))
        discard_pictures(job);
    return true;
}

bool job_follow_frames(struct job *job)
{
    if (!job->plan || !job_has_frames_left(job) || job_frame(job) <= job->notes.last_frame)
        return true;
    job_drop_plan(job);
    job_discard_findings(job);
    return !job->reader.info.paged || turn_page(job);
}
