/* A job's plan, and what follows from it: its writers and its back end. Only the job's own thread
 * calls these. */
#pragma once

#include "engine/job_state.h"

/* Does nothing if the job has a plan. */
bool job_plan(struct job *job);

/* Frees the plan and all that was made by it, so that the next round is planned and admitted
 * afresh. Decoded masks and overlays stay, since every plan of a job has the same ones. An
 * animation cannot be read again, so it may drop its plan only before its first frame. */
void job_drop_plan(struct job *job);
