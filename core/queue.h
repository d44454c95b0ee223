/* The line in which jobs wait for something scarce: a core, memory or the device. Any thread.
 *
 * Waiters stand in order of rank, lowest first. The queue's owner keeps its own state under the
 * queue's lock, and says in `dispatch` who can be served. */
#pragma once

#include <pthread.h>

#include "core/work.h"

/* The one ranking rule: a job lets shorter ones pass for fifty times its own length. So jobs of one
 * size run in order of arrival, and none waits for ever. `arrival` is a clock_now() value. The
 * device's queues take the time of joining them, and only the job's length on the device. */
static inline double rank_of(double arrival, double expected_seconds)
{
    return arrival + 50 * expected_seconds;
}

/* Lives on the waiting thread's stack, as the first member of whatever says what it waits for. */
struct waiter {
    double rank; /* The rest is the queue's. */
    bool served;
    pthread_cond_t wake;
    struct waiter *next;
};

struct queue {
    pthread_mutex_t lock;
    /* Called with the lock after each change. It calls queue_serve() for those who can go on. */
    void (*dispatch)(struct queue *queue);
    struct waiter *first;
};

#define QUEUE_INITIALIZER(dispatch)               \
    {                                             \
        PTHREAD_MUTEX_INITIALIZER, dispatch, NULL \
    }

void queue_lock(struct queue *queue);

/* Dispatches first, since the caller may have freed something. */
void queue_unlock(struct queue *queue);

/* Expects the lock. Stands in line until served, until the clock_now() value `until`, or until
 * `work` is stopped, which it asks several times a second without the lock. True if it was served;
 * either way it is out of the line, and has the lock again. */
bool queue_wait(struct queue *queue, struct waiter *waiter, struct work *work, double until);

/* Expects the lock. Takes the waiter out of the line and wakes it. */
void queue_serve(struct queue *queue, struct waiter *waiter);
