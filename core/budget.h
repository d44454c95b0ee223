/* The process's one memory budget. Any thread.
 *
 * Bytes are reserved here before they are allocated. Small amounts (an upload so far, a parsed
 * spec) are reserved at once or refused. A job's peak is *granted* in one step, so that it never
 * fails halfway, and the job waits its turn for that. */
#pragma once

#include "core/error.h"
#include "core/work.h"

/* Unlimited until set. */
void memory_set_limit(size_t bytes);
size_t memory_limit(void);
size_t memory_reserved(void); /* Grants included. */

/* Never waits. False if the budget cannot cover `bytes` now, or if they would leave a waiting job
 * no way to fit. */
bool memory_reserve(size_t bytes);
void memory_release(size_t bytes);

/* The bytes that the first waiting job would still lack if every running job were to end, or 0.
 * Uploads and replies hold them. */
size_t memory_shortfall(void);

struct memory_grant {
    size_t bytes;
    size_t held; /* What the job has already reserved, and keeps until after the grant ends. */
    double rank;
    bool out_of_turn; /* Set by the budget. */
};

/* Reserves grant->bytes if that needs no waiting. */
bool memory_try_grant(struct memory_grant *grant);

/* Waits for grant->bytes. Fails with ERROR_STOPPED, or at once with ERROR_OVERLOADED if the waiting
 * jobs would hold so much between them that one of them could never start. */
bool memory_await_grant(struct memory_grant *grant, struct work *work, struct error *error);

/* For memory that a job needs before it has its own grant. If there is none now, this waits its
 * turn without a core. Whatever it returns, the grant is to be ended if `*granted`. */
bool memory_take_grant(struct memory_grant *grant, bool *granted, struct work *work,
                       struct error *error);

/* Ends a grant. `kept` of its bytes stay reserved, for memory_release() later. */
void memory_end_grant(const struct memory_grant *grant, size_t kept);
