/* Spreads one job's pieces over the cores that nobody is waiting for. Only the job's own thread
 * calls these. */
#pragma once

#include "engine/schedule.h"

/* Pieces of a job that are under way. Its members are parallel.c's. */
struct batch {
    struct schedule *schedule;
    work_task *task;
    void *context;
    size_t count;
    _Atomic size_t next_index;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t assistant_left;
    unsigned assistants;
    uint64_t numbers_in_use; /* A bit for each `thread` that a task may be given. */
};

/* The `parallel` of a `struct schedule`'s work. */
bool parallel_run(struct work *work, size_t count, unsigned threads, work_task *task,
                  void *context);

/* Starts task(context, 0, _) on an idle core, if there is one, and returns at once. The task may
 * not call work_parallel(). The batch must stay where it is until parallel_finish(). */
void parallel_start(struct batch *batch, struct schedule *schedule, work_task *task, void *context);

/* Waits for the task. If no other thread has started it, runs it here if `wanted`, unless the job
 * is stopped. */
void parallel_finish(struct batch *batch, bool wanted);
