/* Notes what each step covers, for `format=json`. */
#pragma once

#include "filter/lower/lowering.h"

/* The steps that have led to a picture, in order. Its pointers are into the plan. */
struct step_history {
    struct covered {
        const struct region_facts *regions;
        int region_count;
        bool has_mask, inverted;
        struct rect whole; /* The step's input. */
    } steps[SPEC_MAX_STEPS];
    int count;
};

/* Call before the step changes the current picture. */
void record_step(struct step_history *history, const struct planner *planner,
                 const struct coverage_draft *coverage);

/* Gives the result its record. That needs no pixels, so it leaves one as the current picture. */
bool record_end(struct lowering *lowering, const struct step_history *history,
                struct result_note *note);
