#include "core/budget.h"

#include <math.h>

#include "core/memory.h"
#include "core/queue.h"

struct memory_waiter {
    struct waiter waiter;
    struct memory_grant *grant;
};

static void dispatch(struct queue *queue);

static struct {
    struct queue queue;   /* Its lock guards the rest. */
    _Atomic size_t limit; /* May be read without the lock. */
    size_t reserved;
    size_t granted;     /* The part of `reserved` that running jobs hold, and will give back. */
    size_t out_of_turn; /* The part of `granted` that went ahead of a waiting job. */
} budget = {QUEUE_INITIALIZER(dispatch), .limit = SIZE_MAX};

static struct memory_grant *grant_of(const struct waiter *waiter)
{
    return ((const struct memory_waiter *)waiter)->grant;
}

static size_t room_beside(size_t taken)
{
    return budget.limit - MIN(taken, budget.limit);
}

/* What uploads, replies and waiting jobs hold: it does not come back when a job ends. */
static size_t standing(void)
{
    return budget.reserved - budget.granted;
}

/* Freed blocks are kept for reuse only within what nobody has reserved. */
static void unlock(void)
{
    budget.queue.dispatch(&budget.queue);
    memory_set_cache_limit(room_beside(budget.reserved));
    pthread_mutex_unlock(&budget.queue.lock);
    memory_trim_cache();
}

/* Jobs leave a sixteenth of the budget for new uploads, unless one needs it even alone. */
static bool fits_now(size_t bytes)
{
    const size_t spare = budget.granted ? budget.limit / 16 : 0;
    return bytes <= room_beside(budget.reserved + spare);
}

/* A job may pass one that is waiting only with memory that the latter will not need. The waiting
 * job then starts no later for it, so a stream of small jobs cannot starve a large one. */
static bool may_pass(size_t bytes, const struct memory_grant *blocked)
{
    return bytes <=
           room_beside(standing() + budget.out_of_turn + blocked->bytes + budget.limit / 16);
}

/* `blocked` is the first job ahead of this one that does not fit, or NULL. */
static bool take(struct memory_grant *grant, const struct memory_grant *blocked)
{
    if (!fits_now(grant->bytes) || (blocked && !may_pass(grant->bytes, blocked)))
        return false;
    grant->out_of_turn = blocked != NULL;
    budget.reserved += grant->bytes;
    budget.granted += grant->bytes + grant->held;
    budget.out_of_turn += blocked ? grant->bytes + grant->held : 0;
    return true;
}

static void dispatch(struct queue *queue)
{
    const struct memory_grant *blocked = NULL;
    for (struct waiter *waiter = queue->first; waiter; waiter = waiter->next) {
        if (take(grant_of(waiter), blocked))
            queue_serve(queue, waiter);
        else if (!blocked)
            blocked = grant_of(waiter);
    }
}

void memory_set_limit(size_t bytes)
{
    queue_lock(&budget.queue);
    budget.limit = bytes;
    unlock();
}

size_t memory_limit(void)
{
    return budget.limit;
}

size_t memory_reserved(void)
{
    pthread_mutex_lock(&budget.queue.lock);
    const size_t reserved = budget.reserved;
    pthread_mutex_unlock(&budget.queue.lock);
    return reserved;
}

static size_t first_waiter_bytes(void)
{
    return budget.queue.first ? grant_of(budget.queue.first)->bytes : 0;
}

bool memory_reserve(size_t bytes)
{
    queue_lock(&budget.queue);
    const bool fits = bytes <= room_beside(MAX(budget.reserved, standing() + first_waiter_bytes()));
    if (fits)
        budget.reserved += bytes;
    unlock();
    return fits;
}

void memory_release(size_t bytes)
{
    if (bytes == 0)
        return;
    queue_lock(&budget.queue);
    budget.reserved -= bytes;
    unlock();
}

size_t memory_shortfall(void)
{
    pthread_mutex_lock(&budget.queue.lock);
    const size_t needed = first_waiter_bytes(), room = room_beside(standing());
    pthread_mutex_unlock(&budget.queue.lock);
    return needed - MIN(room, needed);
}

bool memory_try_grant(struct memory_grant *grant)
{
    queue_lock(&budget.queue);
    const struct waiter *first = budget.queue.first;
    const bool taken = take(grant, first && first->rank <= grant->rank ? grant_of(first) : NULL);
    unlock();
    return taken;
}

/* Whether the largest of the waiting jobs, this one among them, fits beside all that they hold. */
static bool could_all_start(const struct memory_grant *grant)
{
    size_t held = grant->held, largest = grant->bytes;
    for (const struct waiter *waiter = budget.queue.first; waiter; waiter = waiter->next) {
        held += grant_of(waiter)->held;
        largest = MAX(largest, grant_of(waiter)->bytes);
    }
    return largest <= room_beside(held);
}

bool memory_await_grant(struct memory_grant *grant, struct work *work, struct error *error)
{
    struct memory_waiter self = {{.rank = grant->rank}, grant};
    queue_lock(&budget.queue);
    const bool granted =
        could_all_start(grant)
            ? queue_wait(&budget.queue, &self.waiter, work, INFINITY) || fail_stopped(error)
            : fail_budget_full(error);
    unlock();
    return granted;
}

bool memory_take_grant(struct memory_grant *grant, bool *granted, struct work *work,
                       struct error *error)
{
    *granted = memory_try_grant(grant);
    if (*granted)
        return true;
    return work && work->await_memory ? work->await_memory(work, grant, granted, error)
                                      : fail_budget_full(error);
}

void memory_end_grant(const struct memory_grant *grant, size_t kept)
{
    queue_lock(&budget.queue);
    budget.reserved -= grant->bytes - kept;
    budget.granted -= grant->bytes + grant->held;
    budget.out_of_turn -= grant->out_of_turn ? grant->bytes + grant->held : 0;
    unlock();
}
