#include "cpu/mask.h"
#include "engine/rounds/round.h"

/* The plan's input for a mask has one channel, so a file with more needs a buffer of its own. */
static bool is_decoded_aside(const struct job *job, int index)
{
    return job->picture_readers[index].info.shape.channels !=
           job->plan->inputs[1 + index].shape.channels;
}

struct round_memory picture_round_memory(struct job *job, unsigned threads)
{
    (void)threads;
    struct round_memory memory = {.lasting = plan_picture_bytes(job->plan)};
    for (int i = 0; i < job->pictures.count; i++) {
        const struct source_info *info = &job->picture_readers[i].info;
        const size_t bytes = info->scratch_bytes + converter_bytes(job->notes.conversions[1 + i]) +
                             (is_decoded_aside(job, i) ? shape_bytes(info->shape) : 0);
        memory.lasting += info->colour.icc.size;
        if (i >= job->pictures_decoded)
            memory.passing = MAX(memory.passing, bytes);
    }
    return memory;
}

static bool decode_mask(struct job *job, int index, const struct image *mask)
{
    struct reader *reader = &job->picture_readers[index];
    struct work *work = job->work;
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
    struct work *work = job->work;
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

bool picture_round_run(struct job *job)
{
    const int index = job->pictures_decoded;
    const struct spec_picture *picture = &job->pictures.items[index];
    struct image *input = &job->inputs[1 + index];
    if (!cpu_input(&job->buffers, job->plan, 1 + index, input, job->error) ||
        !(picture->use == PICTURE_MASK ? decode_mask : decode_overlay)(job, index, input))
        return job_allow_more_scratch(job, &job->picture_readers[index]) ||
               fail_in_picture(job->error, picture);
    warnings_move(&job->result->warnings, &job->picture_warnings, picture->field);
    job->pictures_decoded++;
    return true;
}
