/* Threads on demand. One that finishes waits a moment for more to do and then exits, so a busy
 * server starts none and an idle one keeps none. Any thread may call. */
#pragma once

#include <pthread.h>

#include "core/base.h"

struct threads {
    pthread_mutex_t lock; /* Guards all below. */
    pthread_cond_t all_gone;
    struct spare_thread *spare; /* Most recently busy first: its cache is warmest. */
    unsigned alive;
    bool closing;
};

void threads_init(struct threads *threads);

/* Waits for every routine to return. */
void threads_destroy(struct threads *threads);

/* Starts routine(argument) now. False if the system has no thread to give. */
bool threads_run(struct threads *threads, void (*routine)(void *), void *argument);
