/* A job's masks and overlays, which the host always decodes. Only the job's own thread calls these.
 * A failure fills job->error, and names the key that named the picture. */
#pragma once

#include "engine/job_state.h"

/* Reads only their headers. */
bool job_open_pictures(struct job *job);

/* The most that a job has during job_decode_pictures(), beside the inputs that it fills. */
size_t job_pictures_scratch_bytes(const struct job *job);

/* Fills job->inputs from the second on. The job must have a core. */
bool job_decode_pictures(struct job *job);

/* Closes their readers. Accepts a job that has none, or has not opened them. */
void job_close_pictures(struct job *job);
