/* The process's one memory budget, and each job's account with it.
 *
 * Bytes are reserved here before they are allocated. Uploads and unsent replies reserve theirs
 * directly, from any thread. All that a job uses goes through its account. */
#pragma once

#include "core/error.h"
#include "core/work.h"

/* Unlimited until set. */
void memory_set_limit(size_t bytes);
size_t memory_limit(void);
size_t memory_reserved(void); /* Accounts included. */

/* Never waits. False if the budget cannot cover `bytes` now, or if they would leave a waiting job
 * no way to fit. */
bool memory_reserve(size_t bytes);
void memory_release(size_t bytes);

/* The bytes that the first waiting job would still lack if every running job were to end, or 0.
 * Uploads and replies hold them. */
size_t memory_shortfall(void);

/* One job's memory. Small amounts, such as a parsed spec, are *charged*: at once or not at all. The
 * pictures and scratch space are *granted* in one step, and the job waits its turn for that.
 *
 * It starts zeroed but for `brought`. One thread at a time may use it. Where a function accepts a
 * NULL account, nothing is reserved or refused. */
struct account {
    size_t brought; /* The job's input, which its front end has reserved and will release. */
    size_t charged, granted;
    bool was_refused; /* It asked for memory that others held. */
    bool running;     /* It has the grant that it last asked for. */
    bool out_of_turn; /* That went ahead of a waiting job's. */
};

/* The most that could be added to the account if it had the budget to itself. Accepts NULL. */
size_t account_room(const struct account *account);

/* Never waits. Fails with ERROR_IMAGE_TOO_LARGE beyond account_room(), or with ERROR_OVERLOADED if
 * the budget is too full just now. Both accept NULL. */
bool account_charge(struct account *account, size_t bytes, struct error *error);
void account_refund(struct account *account, size_t bytes);

/* ERROR_IMAGE_TOO_LARGE if the grant could never be raised to `bytes`. */
bool account_check_grant(const struct account *account, size_t bytes, struct error *error);

/* Raises the grant to `bytes`, if that needs no waiting. `rank` is as in core/queue.h. */
bool account_try_grant(struct account *account, size_t bytes, double rank);

/* Waits its turn to raise the grant to `bytes`. The account keeps what it has meanwhile, so waiting
 * jobs could block each other for good. A job that would bring that about fails at once with
 * ERROR_OVERLOADED instead. It may also fail with ERROR_STOPPED. */
bool account_await_grant(struct account *account, size_t bytes, double rank, struct work *work,
                         struct error *error);

/* Gives back what the grant has over `bytes`. Accepts NULL. */
void account_lower_grant(struct account *account, size_t bytes);

/* Gives back all that was charged or granted, but for `passed_on` bytes of results. Whoever frees
 * those calls memory_release(). */
void account_close(struct account *account, size_t passed_on);
