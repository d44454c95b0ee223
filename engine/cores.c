#include "engine/cores.h"

#include <math.h>

#include "core/clock.h"

struct core_waiter {
    double rank;
    bool served;
    pthread_cond_t wake;
    struct core_waiter *next;
};

void cores_init(struct cores *cores, unsigned count)
{
    pthread_mutex_init(&cores->lock, NULL);
    cores->waiters = NULL;
    cores->idle = count;
    cores->first_rank = INFINITY;
}

void cores_destroy(struct cores *cores)
{
    pthread_mutex_destroy(&cores->lock);
}

static void publish_first_rank(struct cores *cores)
{
    cores->first_rank = cores->waiters ? cores->waiters->rank : INFINITY;
}

static void remove_waiter(struct cores *cores, const struct core_waiter *waiter)
{
    struct core_waiter **link = &cores->waiters;
    while (*link != waiter)
        link = &(*link)->next;
    *link = waiter->next;
    publish_first_rank(cores);
}

/* Expects the lock. */
static bool wait_in_line(struct cores *cores, double rank, double until)
{
    struct core_waiter self = {.rank = rank}, **link = &cores->waiters;
    clock_cond_init(&self.wake);
    while (*link && (*link)->rank <= rank)
        link = &(*link)->next;
    self.next = *link;
    *link = &self;
    publish_first_rank(cores);

    while (!self.served && clock_wait_until(&self.wake, &cores->lock, until))
        continue;
    if (!self.served)
        remove_waiter(cores, &self);
    pthread_cond_destroy(&self.wake);
    return self.served;
}

/* Expects the lock. */
static bool take_if_idle(struct cores *cores)
{
    if (cores->idle == 0)
        return false;
    cores->idle--;
    return true;
}

bool cores_take(struct cores *cores, double rank, double until)
{
    pthread_mutex_lock(&cores->lock);
    const bool taken = take_if_idle(cores) || wait_in_line(cores, rank, until);
    pthread_mutex_unlock(&cores->lock);
    return taken;
}

bool cores_take_idle(struct cores *cores)
{
    if (cores->idle == 0)
        return false;
    pthread_mutex_lock(&cores->lock);
    const bool taken = take_if_idle(cores);
    pthread_mutex_unlock(&cores->lock);
    return taken;
}

void cores_give_back(struct cores *cores)
{
    pthread_mutex_lock(&cores->lock);
    struct core_waiter *first = cores->waiters;
    if (first) {
        remove_waiter(cores, first);
        first->served = true;
        pthread_cond_signal(&first->wake);
    } else {
        cores->idle++;
    }
    pthread_mutex_unlock(&cores->lock);
}
