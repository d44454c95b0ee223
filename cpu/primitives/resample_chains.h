/* Iterates over the chains (see plan.h) of a resample matrix, in the order of their inputs rather
 * than of their outputs. Only a few hundred inputs are then needed at a time, however many taps an
 * output has. */
#pragma once

#include "cpu/primitives/float_rows.h"

/* A chain ends within this many inputs of the walk's floor. */
enum { CHAIN_REACH = 2 * SUM_RUN };

/* How far the first input advances from output `o` to the next. Both outputs and inputs wrap around
 * at the end of their axis. */
static inline int matrix_advance(const struct resample_matrix *matrix, int o)
{
    const int advance = matrix->first[o + 1 < matrix->out_size ? o + 1 : 0] - matrix->first[o];
    return advance < 0 ? advance + matrix->in_size : advance;
}

struct chain_cursor {
    int output; /* Counted from the walk's first, as in a chain. */
    int o;      /* Counted as in the matrix. */
    int start;  /* Does not wrap, but goes on rising past the end of the axis. */
};

struct chain_walk {
    const struct resample_matrix *matrix;
    int count;
    /* The first output that has chains to come, and the next to be looked at. */
    struct chain_cursor oldest, next;
    /* Neither the chain last returned nor any later one starts before this input. If outputs have
     * several chains, the walk sweeps over them repeatedly, each time taking the chain that starts
     * within SUM_RUN of the floor, and then raises the floor. */
    int floor;
};

static inline struct chain_walk walk_chains(const struct resample_matrix *matrix, int first_output,
                                            int count)
{
    const int o = first_output % matrix->out_size;
    const struct chain_cursor first = {0, o, matrix->first[o]};
    return (struct chain_walk){matrix, count, first, first, first.start};
}

static inline void advance_cursor(struct chain_cursor *cursor, const struct resample_matrix *matrix)
{
    cursor->start += matrix_advance(matrix, cursor->o);
    cursor->o = cursor->o + 1 < matrix->out_size ? cursor->o + 1 : 0;
    cursor->output++;
}

static inline bool next_chain(struct chain_walk *walk, struct chain *chain)
{
    const struct resample_matrix *matrix = walk->matrix;
    if (walk->oldest.output == walk->count)
        return false;
    if (matrix->taps <= SUM_RUN) {
        walk->floor = walk->next.start;
    } else if (walk->next.output == walk->count || walk->next.start >= walk->floor + SUM_RUN) {
        walk->next = walk->oldest;
        walk->floor = MAX(walk->floor + SUM_RUN, walk->next.start);
    }
    const struct chain_cursor at = walk->next;
    const int t = (walk->floor - at.start + SUM_RUN - 1) / SUM_RUN * SUM_RUN;
    *chain = (struct chain){
        .weights = matrix->weights + (ptrdiff_t)at.o * matrix->taps + t,
        .start = at.start + t,
        .taps = MIN(SUM_RUN, matrix->taps - t),
        .output = at.output,
        .first = t == 0,
        .last = t + SUM_RUN >= matrix->taps,
    };
    advance_cursor(&walk->next, matrix);
    if (chain->last)
        walk->oldest = walk->next;
    return true;
}
