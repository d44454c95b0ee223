/* The jobs in hand, from their submission until just before their clients hear of them. Any thread
 * may call. */
#pragma once

#include "engine/schedule.h"

struct roster_entry {
    struct schedule schedule;
    struct roster_entry *next;
};

struct roster {
    pthread_mutex_t lock; /* Guards the rest. */
    unsigned limit, count;
    bool closed;
    struct roster_entry *entries;
};

/* Fails with ERROR_OVERLOADED at the limit, or with ERROR_DRAINING once closed. */
bool roster_add(struct roster *roster, struct roster_entry *entry, struct error *error);
void roster_remove(struct roster *roster, const struct roster_entry *entry);

/* Stops every job with ERROR_DRAINING, and refuses new ones. */
void roster_close(struct roster *roster);
bool fail_draining(struct error *error);

/* What is left to do of the other jobs that rank ahead of this one. Work for the cores counts only
 * if it would leave this job none. */
struct duration roster_work_ahead(struct roster *roster, const struct schedule *schedule);

struct roster_count {
    unsigned waiting, running;
    bool full;
    double earliest_deadline; /* Infinity if there are no jobs. */
};
struct roster_count roster_count(struct roster *roster);
