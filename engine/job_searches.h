/* A job's searches for faces or a person: what its plan asks for, and what has been found in the
 * frame in hand. Only the job's own thread calls these. */
#pragma once

#include "engine/job_state.h"

/* After parsing. Fails with ERROR_MODEL_MISSING if the spec needs a network that there is not. */
bool job_get_networks(struct job *job);

/* Search number `index` of the plan. */
struct search job_search(const struct job *job, int index);

/* Works out what all of a new plan's searches take. */
void job_size_searches(struct job *job);

/* Whether the plan has a stand-in for some findings, and so may not be run to its end. */
static inline bool job_has_search_left(const struct job *job)
{
    return job->searches.done < job->notes.search_count;
}

/* Takes over the finished findings of the next search, or fails as account_charge() does. */
bool job_keep_findings(struct job *job, struct findings *findings);

void job_discard_findings(struct job *job);
