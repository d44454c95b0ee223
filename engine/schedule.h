/* One job's `struct work`: when it may compute, on how many cores, and when it must stop.
 *
 * Jobs rank by arrival plus a multiple of their expected length. So equal jobs run in order, a
 * short one takes the core of a long one at its next work_continue(). So that a stream of short
 * jobs cannot starve the long ones, one overdue job at a time takes turns with them.
 * Except where noted, only the job's own thread calls these. */
#pragma once

#include "core/error.h"
#include "core/work.h"
#include "engine/cores.h"
#include "engine/threads.h"

/* What all jobs share. */
struct scheduler {
    struct cores cores;
    struct threads threads;
    _Atomic bool turns_taken; /* By some overdue job. */
};

struct schedule {
    struct work work;
    struct scheduler *scheduler;
    bool (*has_left)(void *context);
    void *context;
    double arrival, deadline; /* clock_now() values. */

    /* Any thread may read these. */
    _Atomic enum error_code stop_reason; /* ERROR_NONE until the job should stop. */
    _Atomic bool waiting;                /* For a core. */
    _Atomic double rank;

    double expected; /* Seconds of computing. */
    double waited;   /* Seconds spent waiting for a core. */
    double next_poll;
    bool takes_turns;
    double turn_ends;
};

/* Call on the job's thread once the first six fields are set; then waits as schedule_resume(). */
bool schedule_begin(struct schedule *schedule);

/* Ranks the job by this many seconds of computing. Until then it goes ahead of all others, so that
 * a refusal comes at once. */
void schedule_expect(struct schedule *schedule, double seconds);

/* Gives up all that it holds. */
void schedule_end(struct schedule *schedule);

/* Gives up the core, if it has one, while the device works. */
void schedule_pause(struct schedule *schedule);

/* Waits for a core. False, with none, if the job should stop instead. */
bool schedule_resume(struct schedule *schedule);

/* Any thread. The first reason stands. */
void schedule_stop(struct schedule *schedule, enum error_code reason);
