#include "engine/job_searches.h"

#include "cpu/find/search.h"

/* Without `min_face`, it is this part of the longer side, but no less than LEAST_FACE. */
#define FACES_ACROSS 128.0F
#define LEAST_FACE 12.0F

/* bench/faces_found.py measures what these find. The cost goes with the square of the first. */
#define LEAST_SEEN 12.0F
#define LEVEL_RATIO 2.0F

bool job_get_networks(struct job *job)
{
    for (enum find_target target = 0; target < FIND_TARGET_COUNT; target++) {
        if (!spec_seeks(job->spec, target))
            continue;
        job->searches.networks[target] = networks_get(&job->context->networks, target, job->error);
        if (!job->searches.networks[target])
            return false;
    }
    job->result->sought_faces = job->searches.networks[FIND_FACES] != NULL;
    return true;
}

struct search job_search(const struct job *job, int index)
{
    const struct search_note *note = &job->notes.searches[index];
    const struct sought sought = note->sought;
    const struct network *network = job->searches.networks[sought.target];
    if (sought.target == FIND_PERSON)
        return search_for_person(network, note->shape);
    const float longer = (float)MAX(note->shape.width, note->shape.height);
    const struct face_options options = {
        .min_face = sought.min_face > 0 ? sought.min_face : MAX(longer / FACES_ACROSS, LEAST_FACE),
        .confidence = sought.confidence,
        .least_seen = LEAST_SEEN,
        .level_ratio = LEVEL_RATIO,
    };
    return search_for_faces(network, note->shape, options);
}

void job_size_searches(struct job *job)
{
    struct search_needs needs = {0};
    for (int i = 0; i < job->notes.search_count; i++) {
        const struct search search = job_search(job, i);
        needs.multiply_adds += search_multiply_adds(&search);
        needs.host_bytes =
            MAX(needs.host_bytes, findings_bytes(&search) + cpu_search_bytes(&search));
        if (job_may_use_gpu(job))
            needs.device_bytes = MAX(needs.device_bytes, job->context->gpu->search_bytes(&search));
    }
    job->searches.needs = needs;
}

static size_t kept_bytes(const struct findings *findings)
{
    return findings->matte.pixels ? shape_bytes(findings->matte.shape)
                                  : findings->face_count * sizeof *findings->faces;
}

bool job_keep_findings(struct job *job, struct findings *findings)
{
    struct job_searches *searches = &job->searches;
    if (!account_charge(job->work->account, kept_bytes(findings), job->error))
        return false;
    if (!job->notes.searches[searches->done].is_repeat)
        job->result->faces_found += findings->face_count;
    searches->findings[searches->done++] = *findings;
    *findings = (struct findings){0};
    return true;
}

void job_discard_findings(struct job *job)
{
    for (struct job_searches *searches = &job->searches; searches->done > 0;) {
        struct findings *findings = &searches->findings[--searches->done];
        account_refund(job->work->account, kept_bytes(findings));
        findings_free(findings);
    }
}
