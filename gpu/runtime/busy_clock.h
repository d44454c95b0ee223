/* A clock that runs while at least one job has work on the device. Time that several jobs share
 * counts once, so it never gains more than a second in a second. Any thread. */
#pragma once

#include <pthread.h>

/* Starts zeroed, but for `lock`. */
struct busy_clock {
    pthread_mutex_t lock; /* Guards the rest. */
    unsigned jobs;
    double since;   /* When `jobs` last rose from 0. */
    double seconds; /* The total up to then. */
};

/* A job enters when it gives the device work, and leaves when that has finished. */
void busy_clock_enter(struct busy_clock *clock);
void busy_clock_leave(struct busy_clock *clock);

/* The total so far, with the work that is still going on. */
double busy_clock_read(struct busy_clock *clock);
