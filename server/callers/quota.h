/* Counts each caller's unfinished jobs, for jobs_per_caller. Each job takes one place. Any thread.
 *
 * Each request brings its own list node, so nothing is allocated, and a caller leaves no trace once
 * its last job is done. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "server/callers/caller.h"

/* Starts zeroed, and must not move while it is taken. One thread at a time. */
struct quota_place {
    const struct caller_id *holder; /* NULL unless it is taken. */
    LIST_ENTRY(quota_place) link;
};

struct quota {
    size_t limit; /* 0 for none. */
    pthread_mutex_t lock;
    LIST_HEAD(, quota_place) places[UINT8_MAX + 1]; /* By the first byte of the holder's digest. */
};

#define QUOTA_INITIALIZER(most)                            \
    {                                                      \
        .limit = (most), .lock = PTHREAD_MUTEX_INITIALIZER \
    }

/* Fails with ERROR_TOO_MANY_REQUESTS. An unknown caller has no limit. `caller` is borrowed until
 * the place is given back. */
bool quota_take(struct quota *quota, struct quota_place *place, const struct caller_id *caller,
                struct error *error);

/* Does nothing unless the place is taken. */
void quota_give_back(struct quota *quota, struct quota_place *place);
