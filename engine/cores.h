/* The right to compute: a counting semaphore whose waiters are served lowest rank first.
 * Any thread may call. */
#pragma once

#include "core/queue.h"

struct cores {
    struct queue queue; /* Empty while a core is idle. Its lock guards changes to the rest. */
    unsigned count;
    _Atomic unsigned idle;
    _Atomic double first_rank; /* The first waiter's, or infinity. */
};

void cores_init(struct cores *cores, unsigned count);

/* Waits for a core until a clock_now() value. False if none came. */
bool cores_take(struct cores *cores, double rank, double until);

/* Takes a core only if nobody else wants it. */
bool cores_take_idle(struct cores *cores);

void cores_give_back(struct cores *cores);

/* Whether someone of a lower rank is waiting. Takes no lock. */
static inline bool cores_wanted_before(const struct cores *cores, double rank)
{
    return cores->first_rank < rank;
}
