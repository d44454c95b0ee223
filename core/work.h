/* How a job's code shares the cores and the memory budget, and learns that it should stop.
 *
 * Every function here accepts a NULL `work`, which runs on the calling thread, never stops and
 * pays for no memory. */
#pragma once

#include "core/base.h"

struct account;
struct error;
struct work;

/* Does piece `index`. No two calls that overlap in time have the same `thread`, so that number can
 * index scratch memory. */
typedef void work_task(void *context, size_t index, unsigned thread);

typedef void work_rest(void *context, bool rests);

/* A scheduler embeds this in its own record of a job. */
struct work {
    unsigned threads;
    bool (*proceed)(struct work *work);
    bool (*parallel)(struct work *work, size_t count, unsigned threads, work_task *task,
                     void *context);
    /* These three may be NULL. */
    unsigned (*spare_cores)(const struct work *work);
    struct account *account;
    bool (*take_memory)(struct work *work, size_t bytes, struct error *error);
    /* For proceed() to call. Set only during work_continue_elsewhere(). */
    work_rest *rest;
    void *rest_context;
};

/* Call at least every few milliseconds of computing, from any thread; it costs some tens of
 * nanoseconds. It may lend the core to a shorter job before it returns. False means the deadline
 * has passed or the client has left: unwind, and report fail_stopped(). It then stays false. */
bool work_continue(struct work *work);

/* The most threads that work_parallel() can use. */
unsigned work_threads(const struct work *work);

/* How many cores are idle now, for work that another process is to do. */
unsigned work_spare_cores(const struct work *work);

/* The account of core/budget.h that pays for the work's memory, or NULL. */
struct account *work_account(const struct work *work);

/* Raises that account's grant to `bytes`. If it has to wait for that, it does so without a core.
 * Fails as account_check_grant() and account_await_grant() do. */
bool work_take_memory(struct work *work, size_t bytes, struct error *error);

/* work_continue() while another process does the work. `rest` is called with true before the core
 * is lent, and with false when the wait for it is over. Not within work_parallel(). */
bool work_continue_elsewhere(struct work *work, work_rest *rest, void *context);

/* Runs task(context, 0..count-1), started in order, on this thread and on up to `threads` - 1 idle
 * cores, with work_continue() before each. False if it stopped early. Does not nest. */
bool work_parallel(struct work *work, size_t count, unsigned threads, work_task *task,
                   void *context);
