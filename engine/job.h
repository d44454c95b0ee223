/* One job's way from upload to file. Everything here runs on the job's own thread. */
#pragma once

#include "engine/job_state.h"

/* Expects a begun schedule, and may return with or without its core. Whatever happens, all memory
 * but result->file is given back. A stopped job's error is ERROR_STOPPED. */
void job_run(struct job_context *context, const struct job_client *client,
             struct schedule *schedule, struct job_result *result);
