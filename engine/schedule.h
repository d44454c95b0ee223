/* One job's `struct work`: when it may compute, and when it must stop.
 *
 * A job of a lower rank takes the core of one of a higher rank at the latter's next
 * work_continue(). So that a stream of short jobs cannot starve the long ones, one overdue job at a
 * time takes turns with them. Except where noted, only the job's own thread calls these. */
#pragma once

#include "core/budget.h"
#include "engine/cores.h"
#include "engine/threads.h"

/* What all jobs share. */
struct scheduler {
    struct cores cores;
    struct threads threads;
    _Atomic bool turns_taken;       /* By some overdue job. */
    _Atomic double newest_to_start; /* The arrival of the job that started last. */
};

/* How long a job should take. */
struct duration {
    double core_seconds;   /* Added up over all its threads. */
    double serial_seconds; /* The part of those that only one thread can do. */
    double device_seconds;
};

struct schedule {
    struct work work;
    struct scheduler *scheduler;
    bool (*has_left)(void *context);
    void *context;
    double arrival, deadline; /* clock_now() values. */

    /* Any thread may read these. */
    _Atomic enum error_code stop_reason; /* ERROR_NONE until the job should stop. */
    _Atomic bool waiting;                /* For a core or for memory. */
    _Atomic double rank;
    _Atomic double expected_core_seconds, expected_device_seconds;
    _Atomic double start_by;    /* It is refused if it has not started by then. */
    _Atomic uint64_t core_used; /* In nanoseconds, by all its threads. */

    double waited; /* Seconds spent waiting for a core or for memory. */
    double next_poll;
    bool takes_turns;
    double turn_ends;
};

/* Call on the job's thread once the first five fields are set; then waits as schedule_resume().
 * Until schedule_expect() the job goes ahead of all others, so that a refusal comes at once. */
bool schedule_begin(struct schedule *schedule);

/* Ranks the job as one of `nominal_seconds`, and notes how long it should really take. */
void schedule_expect(struct schedule *schedule, double nominal_seconds, struct duration expected);

/* Whether the job would miss its deadline because of the work that is ahead of it. False for a job
 * that is too slow even alone: trying again later would not assist that one. */
bool schedule_would_miss(const struct schedule *schedule, struct duration expected,
                         struct duration ahead);

/* The error for a job that would miss its deadline. */
bool fail_too_busy(struct error *error);

/* The job has all that it waited for. From now on only its deadline or its client stops it. */
void schedule_note_start(struct schedule *schedule);

/* For how long the job's threads have held cores, to within a few milliseconds. Any thread. */
double schedule_core_seconds(const struct schedule *schedule);

/* Gives up the core, if it has one, while it waits for something else. */
void schedule_pause(struct schedule *schedule);

/* Waits for a core. False, with none, if the job should stop instead. */
bool schedule_resume(struct schedule *schedule);

/* Gives up all that it holds. */
void schedule_end(struct schedule *schedule);

/* Any thread. The first reason stands. */
void schedule_stop(struct schedule *schedule, enum error_code reason);

/* For an *assistant*: another thread that does pieces of the job, with a core from
 * cores_take_idle(), and that may then call work_continue(). Leaving gives the core back. */
void schedule_join_as_assistant(void);
void schedule_leave_as_assistant(struct schedule *schedule);
