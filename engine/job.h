/* One job's way from its input to its files. Everything here runs on the job's own thread. */
#pragma once

#include "engine/job_state.h"

/* Expects a begun schedule, and may return with or without its core. It frees all but the result's
 * files, and leaves the work's account to be closed. A stopped job's error is ERROR_STOPPED. */
void job_run(struct job_context *context, const struct job_input *input, struct schedule *schedule,
             struct job_result *result);
