#include "core/queue.h"

#include "core/clock.h"

#define POLL_SECONDS 0.05

void queue_lock(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
}

void queue_unlock(struct queue *queue)
{
    queue->dispatch(queue);
    pthread_mutex_unlock(&queue->lock);
}

static void join(struct queue *queue, struct waiter *waiter)
{
    struct waiter **link = &queue->first;
    while (*link && (*link)->rank <= waiter->rank)
        link = &(*link)->next;
    waiter->next = *link;
    *link = waiter;
}

static void leave(struct queue *queue, const struct waiter *waiter)
{
    struct waiter **link = &queue->first;
    while (*link != waiter)
        link = &(*link)->next;
    *link = waiter->next;
}

void queue_serve(struct queue *queue, struct waiter *waiter)
{
    leave(queue, waiter);
    waiter->served = true;
    pthread_cond_signal(&waiter->wake);
}

/* work_continue() may make system calls or wait in another queue, so the lock is let go. */
static bool may_go_on(struct queue *queue, struct work *work)
{
    pthread_mutex_unlock(&queue->lock);
    const bool go_on = work_continue(work);
    pthread_mutex_lock(&queue->lock);
    return go_on;
}

bool queue_wait(struct queue *queue, struct waiter *waiter, struct work *work, double until)
{
    waiter->served = false;
    clock_cond_init(&waiter->wake);
    join(queue, waiter);
    queue->dispatch(queue);
    while (!waiter->served) {
        const double poll = clock_now() + POLL_SECONDS;
        if (!clock_wait_until(&waiter->wake, &queue->lock, MIN(poll, until)) &&
            (until <= poll || !may_go_on(queue, work)))
            break;
    }
    if (!waiter->served)
        leave(queue, waiter);
    pthread_cond_destroy(&waiter->wake);
    return waiter->served;
}
