/* Has the helper make each result's EXIF and XMP, which its writer then adds to the file. */
#include "engine/job_plan.h"
#include "engine/rounds/round.h"

_Static_assert((int)PLAN_MAX_RESULTS <= (int)METADATA_MAX_RESULTS, "one call serves every result");

bool metadata_round_is_due(const struct job *job)
{
    return !job->metadata.made && spec_wants_metadata(job->spec);
}

struct round_memory metadata_round_memory(struct job *job, unsigned threads)
{
    (void)threads;
    /* The writers do not yet count their share: a block is also in a file, and an earlier try's. */
    const size_t results = (size_t)job->plan->result_count;
    if (metadata_round_is_due(job))
        return (struct round_memory){results * 3 * 2 * CODEC_MAX_METADATA_BYTES,
                                     metadata_carry_bytes(&job->reader)};
    struct round_memory memory = {0};
    for (size_t i = 0; i < results; i++)
        memory.lasting += colour_metadata_bytes(&job->notes.results[i].colour);
    return memory;
}

static struct metadata_order order_for(const struct job *job, int index)
{
    const struct result_note *note = &job->notes.results[index];
    const struct colour_info *colour = &note->colour;
    struct metadata_order order = note->metadata;
    order.stored = job->writers[index].shape;
    order.orientation = colour->orientation;
    order.density = colour->density;
    order.is_srgb = !colour->icc.size && !colour->has_cicp &&
                    (colour->has_srgb || !(colour->has_gama || colour->has_chrm));
    return order;
}

bool metadata_round_run(struct job *job)
{
    struct job_metadata *metadata = &job->metadata;
    const int count = job->plan->result_count;
    if (!metadata_is_present())
        return fail_at(job->error, ERROR_UNSUPPORTED_FORMAT, "metadata",
                       "this blurd cannot carry metadata: it was built or installed without "
                       "blurd-helper, or without libexif and expat");
    struct metadata_order orders[PLAN_MAX_RESULTS];
    for (int i = 0; i < count; i++)
        orders[i] = order_for(job, i);
    if (!job_take_core(job) ||
        !metadata_carry(&job->reader, orders, count, metadata->blocks, job->work, job->error))
        return false;
    job_lap(job, STAGE_DECODE);

    /* With `same`, a format that holds no metadata was chosen in case there is none. If there is
     * some, the job is planned again, and this round is repeated for the new format. */
    bool fits = true;
    for (int i = 0; i < count; i++) {
        const bool found = metadata->blocks[i].exif.size || metadata->blocks[i].xmp.size;
        metadata->found |= (unsigned)found << i;
        fits &= !found || job->writers[i].options.codec->holds.metadata;
    }
    metadata->made = fits;
    if (fits) {
        job_attach_metadata(job);
    } else {
        job_discard_metadata(job);
        job_drop_plan(job);
    }
    return true;
}
