/* A job's plan, and what follows from it: its writers and its back end. Only the job's own thread
 * calls these. */
#pragma once

#include "engine/job_state.h"

/* Does nothing if the job has a plan. */
bool job_plan(struct job *job);

/* After this the next round is planned and admitted afresh. Decoded masks and overlays are kept,
 * since every plan of a job has the same ones. The job may have no frame in hand. */
void job_drop_plan(struct job *job);
