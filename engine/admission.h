/* Whether and when a planned job may start: it must be able to meet its deadline, and then waits
 * its turn for a core and for its memory. Only the job's own thread calls these. */
#pragma once

#include "engine/job_state.h"

/* ERROR_IMAGE_TOO_LARGE if the budget could never hold `bytes` beside what the job has. */
bool job_check_memory(const struct job *job, size_t bytes);

/* Works out the job's length on its present back end, and ranks it by that. */
struct duration job_rank(struct job *job);

/* Returns with a core and job->grant. Fails with ERROR_OVERLOADED, ERROR_IMAGE_TOO_LARGE or
 * ERROR_STOPPED; even then the grant is to be ended if job->granted. */
bool job_admit(struct job *job);

bool fail_too_busy(struct error *error);
