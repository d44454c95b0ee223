/* What the rounds do on the GPU. Only the job's own thread calls these. The job gives up its core
 * while the device works, so each may return with or without one. */
#pragma once

#include "engine/job_state.h"

/* Loads the frame in hand, unless a search has, and runs the rest of the plan. The first call waits
 * for a hold on the device, which the job keeps, with the results in it, until device_leave(). */
enum gpu_outcome device_filter(struct job *job);

/* The same, but it runs only the passes before this search, and then the search. */
enum gpu_outcome device_find(struct job *job, const struct search_note *note,
                             const struct search *search, struct findings *findings);

/* After job_revise_plan(). If the hold has no room for the new plan, the job leaves the device, and
 * its next round starts the frame again. */
enum gpu_outcome device_take_new_plan(struct job *job);

/* Encodes each result, as often as its `max_bytes` asks. One that only the host can encode goes in
 * `pixels`. The caller frees those, whatever the outcome. */
enum gpu_outcome device_fetch(struct job *job, struct image *pixels);

/* After any outcome but GPU_DONE: leaves the device, and sets the job to do the frame again with
 * the host's decoder or on the CPU. False if it may not, or has been stopped. */
bool device_recover(struct job *job, enum gpu_outcome outcome);

/* Gives up the hold and the unpacked file, if the job has them. Results in the hold are lost. */
void device_leave(struct job *job);
