/* What a job learns before it has a plan: its spec, and the headers of its files. Only the job's
 * own thread calls these. */
#pragma once

#include "engine/job_state.h"

/* Decodes no picture but an uploaded kernel, which is part of the spec. */
bool job_open(struct job *job);

/* Goes back to the first frame. The job must have no plan. */
bool job_reopen_image(struct job *job);

/* Frees what job_open() made, whether or not that failed. */
void job_close(struct job *job);
