/* Which of the image's frames or pages a job reads, and what happens between two of them. Only the
 * job's own thread calls these. */
#pragma once

#include "engine/job_state.h"

/* Readies the open reader for the frames that the spec asks for. */
bool job_choose_frames(struct job *job);

/* Call after each round. A plan is made for one frame, and says up to which one it holds. This
 * drops a plan that the job has passed, and turns to the next page. */
bool job_follow_frames(struct job *job);
