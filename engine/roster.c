#include "engine/roster.h"

#include <math.h>

#include "core/clock.h"

bool fail_draining(struct error *error)
{
    return fail(error, ERROR_DRAINING, "the server is shutting down; send the request again");
}

bool roster_add(struct roster *roster, struct roster_entry *entry, struct error *error)
{
    pthread_mutex_lock(&roster->lock);
    const bool closed = roster->closed, full = roster->count >= roster->limit;
    if (!closed && !full) {
        entry->next = roster->entries;
        roster->entries = entry;
        roster->count++;
    }
    pthread_mutex_unlock(&roster->lock);
    if (closed)
        return fail_draining(error);
    return !full || fail(error, ERROR_OVERLOADED, "the queue is full; try again shortly");
}

void roster_remove(struct roster *roster, const struct roster_entry *entry)
{
    pthread_mutex_lock(&roster->lock);
    struct roster_entry **link = &roster->entries;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    roster->count--;
    pthread_mutex_unlock(&roster->lock);
}

void roster_close(struct roster *roster)
{
    pthread_mutex_lock(&roster->lock);
    roster->closed = true;
    for (struct roster_entry *entry = roster->entries; entry; entry = entry->next)
        schedule_stop(&entry->schedule, ERROR_DRAINING);
    pthread_mutex_unlock(&roster->lock);
}

struct duration roster_work_ahead(struct roster *roster, const struct schedule *schedule)
{
    const double now = clock_now(), rank = schedule->rank;
    const unsigned cores = schedule->scheduler->cores.count;
    struct duration ahead = {0};
    unsigned jobs = 0;
    pthread_mutex_lock(&roster->lock);
    for (const struct roster_entry *entry = roster->entries; entry; entry = entry->next) {
        const struct schedule *other = &entry->schedule;
        if (other == schedule || other->rank > rank)
            continue;
        /* However slow it is, a job keeps nobody waiting past its own deadline. */
        const double longest = MAX(other->deadline - now, 0);
        const double left = other->expected_core_seconds - schedule_core_seconds(other);
        ahead.core_seconds += CLAMP(left, 0, longest);
        ahead.device_seconds += MIN(other->expected_device_seconds, longest);
        jobs++;
    }
    pthread_mutex_unlock(&roster->lock);
    if (jobs < cores)
        ahead.core_seconds = 0;
    return ahead;
}

struct roster_count roster_count(struct roster *roster)
{
    struct roster_count count = {.earliest_deadline = INFINITY};
    pthread_mutex_lock(&roster->lock);
    for (const struct roster_entry *entry = roster->entries; entry; entry = entry->next) {
        count.waiting += entry->schedule.waiting;
        count.earliest_deadline = MIN(count.earliest_deadline, entry->schedule.deadline);
    }
    count.running = roster->count - count.waiting;
    count.full = roster->count >= roster->limit;
    pthread_mutex_unlock(&roster->lock);
    return count;
}
