/* What the files of this folder share while they make one plan, on one thread. Their functions act
 * on the planner's current picture, and fill `error` if they return false. */
#pragma once

#include "filter/lower/sources.h"
#include "filter/planner/resize.h"
#include "filter/spec/spec_state.h"

struct lowering {
    const struct spec *spec;
    const struct plan_sources *sources;
    struct plan_notes *notes;
    struct error *error;
    struct planner planner;
    int picture_count;        /* Masks and overlays. */
    struct picture upright;   /* The image, before any step. */
    struct extent extents[2]; /* Of that, if the decoder shrinks it. */
    bool to_srgb;             /* The image is converted before any step. colour.c decides. */
    struct warnings unplaced; /* The planner's, until it is known which step they are about. */
    bool repeats_steps;       /* It is lowering the shared steps for a second depth. */
    /* One for each of the notes' searches. */
    struct lowered_search {
        const struct step *last_seeker; /* As find_lower() was given it. */
        struct picture input;           /* The step's. */
        int searched;                   /* That picture, or one made from it for the network. */
        struct found found;
    } searches[PLAN_MAX_SEARCHES];
};
