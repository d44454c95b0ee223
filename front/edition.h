/* Data that SIGHUP replaces while jobs use it. Each reading of a file makes a new edition, which
 * never changes, and which lasts until its last borrower gives it back. Any thread. */
#pragma once

#include <pthread.h>

/* Embedded in the data. */
struct edition {
    void (*destroy)(struct edition *edition);
    _Atomic unsigned borrowers; /* Being the current one counts as one. */
};

struct editions {
    pthread_mutex_t lock; /* Guards `current`. */
    struct edition *current;
};

#define EDITIONS_INITIALIZER              \
    {                                     \
        .lock = PTHREAD_MUTEX_INITIALIZER \
    }

/* Takes `edition` over, and gives back the one before it. NULL leaves none. */
void editions_publish(struct editions *editions, struct edition *edition);

/* One must have been published. */
struct edition *editions_borrow(struct editions *editions);
void edition_give_back(struct edition *edition);
