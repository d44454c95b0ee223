#include "engine/job_pictures.h"

#include "cpu/mask.h"

static bool fail_in_picture(struct error *error, const struct spec_picture *picture)
{
    if (error->code == ERROR_STOPPED || error->code == ERROR_OVERLOADED)
        return false;
    return fail_at(error, error->code, picture->field, "the %s: %s",
                   picture->use == PICTURE_MASK ? "mask" : "overlay", error->detail);
}

bool job_open_pictures(struct job *job)
{
    for (int i = 0; i < job->pictures.count; i++) {
        const struct spec_picture *picture = &job->pictures.items[i];
        struct reader *reader = &job->picture_readers[i];
        if (!reader_open_for(reader, picture->file, &job->picture_warnings, &job->schedule->work,
                             job->error) ||
            !job_check_pixels(job, &reader->info))
            return fail_in_picture(job->error, picture);
        if (reader->info.animated)
            warnings_add(&job->picture_warnings,
                         "the picture is animated; its first frame was used");
        warnings_move(&job->result->warnings, &job->picture_warnings, picture->field);
    }
    return true;
}

/* The plan's input for a mask has one channel, so a file with more needs a buffer of its own. */
static bool is_decoded_aside(const struct job *job, int index)
{
    return job->picture_readers[index].info.shape.channels !=
           job->plan->inputs[1 + index].shape.channels;
}

size_t job_pictures_scratch_bytes(const struct job *job)
{
    size_t most = 0, profiles = 0;
    for (int i = 0; i < job->pictures.count; i++) {
        const struct source_info *info = &job->picture_readers[i].info;
        const size_t bytes = info->scratch_bytes + converter_bytes(job->notes.conversions[1 + i]) +
                             (is_decoded_aside(job, i) ? shape_bytes(info->shape) : 0);
        most = MAX(most, bytes);
        profiles += info->colour.icc.size;
    }
    /* A shrunk image is decoded before them. */
    return most + profiles + (job->reader.shrink > 1 ? job->plan->buffer_bytes[0] : 0);
}

static bool decode_mask(struct job *job, int index, const struct image *mask)
{
    struct reader *reader = &job->picture_readers[index];
    struct work *work = &job->schedule->work;
    struct image aside = {0};
    struct mask_levels levels;
    const bool is_aside = is_decoded_aside(job, index);
    const struct image *picture = is_aside ? &aside : mask;
    const bool ok = (!is_aside || image_alloc(&aside, reader->info.shape, job->error)) &&
                    reader_read(reader, picture, work, job->error) &&
                    (mask_from_picture(mask, picture, &levels, work) || fail_stopped(job->error)) &&
                    pictures_check_mask(&job->pictures.items[index], &levels,
                                        &job->result->warnings, job->error);
    image_free(&aside);
    return ok;
}

static bool decode_overlay(struct job *job, int index, const struct image *overlay)
{
    struct work *work = &job->schedule->work;
    struct converter converter = {0};
    const bool ok =
        reader_read(&job->picture_readers[index], overlay, work, job->error) &&
        converter_run(&converter, job->notes.conversions[1 + index], overlay, work, job->error);
    if (converter.broken)
        warnings_add(&job->picture_warnings, "the overlay's colours could not be converted to the "
                                             "image's, so its levels were used as they are");
    converter_close(&converter);
    return ok;
}

bool job_decode_pictures(struct job *job)
{
    for (int i = 0; i < job->pictures.count; i++) {
        const struct spec_picture *picture = &job->pictures.items[i];
        struct image *input = &job->inputs[1 + i];
        if (!cpu_input(&job->buffers, job->plan, 1 + i, input, job->error) ||
            !(picture->use == PICTURE_MASK ? decode_mask : decode_overlay)(job, i, input))
            return fail_in_picture(job->error, picture);
        reader_close(&job->picture_readers[i]);
        warnings_move(&job->result->warnings, &job->picture_warnings, picture->field);
    }
    return true;
}

void job_close_pictures(struct job *job)
{
    for (int i = 0; i < job->pictures.count; i++)
        reader_close(&job->picture_readers[i]);
}
