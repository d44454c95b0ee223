/* Whether and when a planned job may run its next round: it must be able to meet its deadline, and
 * then waits its turn for a core and for its memory. Only the job's own thread calls this. */
#pragma once

#include "engine/rounds/round.h"

/* Leaves the job's account with a grant for what all the rounds still need. If it had that, this
 * only gives back the rest. Fails with ERROR_OVERLOADED, ERROR_IMAGE_TOO_LARGE or ERROR_STOPPED. */
bool job_admit(struct job *job, const struct round *rounds, size_t count);
