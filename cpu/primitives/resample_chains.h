/* Cuts a resample stage into chains, taken in the order of their inputs, so that only a few hundred
 * inputs are needed at a time however many taps an output has. */
#pragma once

#include "cpu/primitives/float_rows.h"

/* A chain ends within this many inputs of the walk's floor. */
enum { CHAIN_REACH = 2 * SUM_RUN };

/* How far the first input moves on from output `o` to the next, going round both axes. */
static inline int stage_advance(const struct resample_stage *stage, int o)
{
    const int advance = stage->first[o + 1 < stage->out_size ? o + 1 : 0] - stage->first[o];
    return advance < 0 ? advance + stage->in_size : advance;
}

struct chain_cursor {
    int output; /* Counted from the walk's first, as in a chain. */
    int o;      /* Counted as in the stage. */
    int start;  /* Does not wrap, but goes on rising past the end of the axis. */
};

struct chain_walk {
    const struct resample_stage *stage;
    int count;
    /* The first output that has chains to come, and the next to be looked at. */
    struct chain_cursor oldest, next;
    /* No chain from the latest on starts before this. Outputs of several chains are swept again and
     * again, each time for the chain that starts within SUM_RUN of it. */
    int floor;
};

static inline struct chain_walk walk_chains(const struct resample_stage *stage, int first_output,
                                            int count)
{
    const int o = first_output % stage->out_size;
    const struct chain_cursor first = {0, o, stage->first[o]};
    return (struct chain_walk){stage, count, first, first, first.start};
}

static inline void advance_cursor(struct chain_cursor *cursor, const struct resample_stage *stage)
{
    cursor->start += stage_advance(stage, cursor->o);
    cursor->o = cursor->o + 1 < stage->out_size ? cursor->o + 1 : 0;
    cursor->output++;
}

static inline bool next_chain(struct chain_walk *walk, struct chain *chain)
{
    const struct resample_stage *stage = walk->stage;
    if (walk->oldest.output == walk->count)
        return false;
    if (stage->taps <= SUM_RUN) {
        walk->floor = walk->next.start;
    } else if (walk->next.output == walk->count || walk->next.start >= walk->floor + SUM_RUN) {
        walk->next = walk->oldest;
        walk->floor = MAX(walk->floor + SUM_RUN, walk->next.start);
    }
    const struct chain_cursor at = walk->next;
    const int t = (walk->floor - at.start + SUM_RUN - 1) / SUM_RUN * SUM_RUN;
    *chain = (struct chain){
        .weights = stage->weights + (ptrdiff_t)at.o * stage->taps + t,
        .start = at.start + t,
        .taps = MIN(SUM_RUN, stage->taps - t),
        .output = at.output,
        .first = t == 0,
        .last = t + SUM_RUN >= stage->taps,
    };
    advance_cursor(&walk->next, stage);
    if (chain->last)
        walk->oldest = walk->next;
    return true;
}
