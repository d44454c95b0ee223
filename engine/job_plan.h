/* A job's plan, and what follows from it: its writers and its back end. Only the job's own thread
 * calls these. */
#pragma once

#include "engine/job_state.h"

/* Does nothing if the job has a plan. */
bool job_plan(struct job *job);

/* After a search: replaces the plan by one that has the findings. The job keeps its rank, and its
 * pictures in the host's buffers or the hold. */
bool job_revise_plan(struct job *job);

/* Frees the plan and all that was made by it, so that the next round is planned
 * afresh. It may be called between any two rounds. These stay: decoded masks and overlays, the
 * frames that are already encoded, findings, and a decoded frame on which no pass has run. */
void job_drop_plan(struct job *job);
