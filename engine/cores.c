#include "engine/cores.h"

#include <math.h>

static void dispatch(struct queue *queue)
{
    struct cores *cores = (struct cores *)queue;
    for (; queue->first && cores->idle > 0; cores->idle--)
        queue_serve(queue, queue->first);
    cores->first_rank = queue->first ? queue->first->rank : INFINITY;
}

void cores_init(struct cores *cores, unsigned count)
{
    *cores = (struct cores){QUEUE_INITIALIZER(dispatch), count, count, INFINITY};
}

bool cores_take(struct cores *cores, double rank, double until)
{
    struct waiter self = {.rank = rank};
    queue_lock(&cores->queue);
    const bool taken = queue_wait(&cores->queue, &self, NULL, until);
    queue_unlock(&cores->queue);
    return taken;
}

bool cores_take_idle(struct cores *cores)
{
    if (cores->idle == 0)
        return false;
    queue_lock(&cores->queue);
    const bool taken = cores->idle > 0;
    if (taken)
        cores->idle--;
    queue_unlock(&cores->queue);
    return taken;
}

void cores_give_back(struct cores *cores)
{
    queue_lock(&cores->queue);
    cores->idle++;
    queue_unlock(&cores->queue);
}
