/* Lowers a step's search for faces or a person.
 *
 * A search needs the step's input, which only running the earlier passes gives. So a plan is first
 * made with a stand-in for what has yet to be found, and notes where to stop and what to search.
 * That plan is good for checking the spec and sizing the job, and for running up to that stop. The
 * plan that is made with the findings begins with the same passes, in the same buffers. */
#pragma once

#include "filter/lower/colour.h"

/* Sets planner->found for the step, which is to take the current picture; NULL if it seeks nothing.
 * `*last_seeker` is the latest step on the way to this one that sought anything, or NULL. It is
 * kept up to date. */
bool find_lower(struct lowering *lowering, const struct step *step,
                const struct colour_state *colour, const struct step **last_seeker);

/* After planner_finish(): notes which buffer holds each picture to search. */
void find_note_buffers(const struct lowering *lowering);
