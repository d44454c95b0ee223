/* Runs the plan up to the first step that has yet to find its faces or its person, searches that
 * step's input, and plans again with what it found. The pictures stay where they are, in the host's
 * buffers or the hold, and the next round goes on from the same pass.
 *
 * The hold was taken with room for MAX_FACES. If the new plan still does not fit, the frame starts
 * again with its findings known. An animation is planned afresh, and takes a new hold, for each
 * frame. */
#include "cpu/find/search.h"
#include "engine/job_plan.h"
#include "engine/job_searches.h"
#include "engine/rounds/device.h"
#include "engine/rounds/round.h"

bool find_round_is_due(const struct job *job)
{
    return job_has_frames_left(job) && job_has_search_left(job);
}

/* As in filtering, a job on the GPU asks for what the CPU would need. */
struct round_memory find_round_memory(struct job *job, unsigned threads)
{
    if (!job_has_search_left(job) && !job_is_animated(job))
        return (struct round_memory){0};
    return (struct round_memory){.passing = filter_round_memory(job, threads).passing +
                                            job->searches.needs.host_bytes};
}

static bool search_on_cpu(struct job *job, const struct search_note *note,
                          const struct search *search, struct findings *findings)
{
    const struct plan part = plan_part(job->plan, job->passes_done, note->passes_before);
    if (!job_take_core(job) ||
        !cpu_run_part(&part, &job->buffers, simd_best(), job->work, job->error))
        return false;
    job->passes_done = note->passes_before;
    const struct image picture = image_at(job->buffers.blocks[note->buffer], note->shape);
    return cpu_search(search, &picture, findings, simd_best(), job->work, job->error);
}

static bool take_in(struct job *job, struct findings *findings)
{
    return job_take_core(job) && findings_finish(findings, job->work, job->error) &&
           job_keep_findings(job, findings) && job_revise_plan(job);
}

static bool find(struct job *job, const struct search *search, struct findings *findings)
{
    const struct search_note *note = &job->notes.searches[job->searches.done];
    if (!job_is_on_gpu(job))
        return search_on_cpu(job, note, search, findings) && take_in(job, findings);
    enum gpu_outcome outcome = device_find(job, note, search, findings);
    if (outcome == GPU_DONE && !take_in(job, findings))
        return false;
    if (outcome == GPU_DONE)
        outcome = device_take_new_plan(job);
    return outcome == GPU_DONE || device_recover(job, outcome);
}

bool find_round_run(struct job *job)
{
    const struct search search = job_search(job, job->searches.done);
    struct findings findings;
    const bool ok = findings_start(&findings, &search, job->error) && find(job, &search, &findings);
    findings_free(&findings);
    job_lap(job, STAGE_FILTER);
    return ok;
}
