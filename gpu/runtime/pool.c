#include "gpu/runtime/pool.h"

#include <math.h>

struct pool_waiter {
    struct waiter waiter;
    struct pool_request request;
    int place; /* Set when it is served. */
};

size_t pool_job_limit(const struct pool *pool)
{
    return (pool->arena.size - pool->arena.size / 8) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
}

/* The places and memory that long jobs and animations hold. */
struct lasting {
    int places[POOL_ANIMATION + 1]; /* By kind. */
    size_t bytes;
};

static struct lasting count_lasting(const struct pool *pool)
{
    struct lasting lasting = {0};
    for (const struct place *place = pool->places; place < pool->places + POOL_PLACES; place++) {
        if (place->taken && place->kind != POOL_SHORT) {
            lasting.places[place->kind]++;
            lasting.bytes += place->part.size;
        }
    }
    return lasting;
}

static bool leaves_room_for_short_jobs(const struct pool *pool, struct pool_request request)
{
    const struct lasting lasting = count_lasting(pool);
    const int most = request.kind == POOL_LONG ? POOL_LONG_PLACES : POOL_ANIMATION_PLACES;
    return lasting.places[request.kind] < most &&
           lasting.bytes + request.bytes <= pool_job_limit(pool);
}

static bool find_place(struct pool *pool, struct pool_waiter *waiter)
{
    const struct pool_request request = waiter->request;
    if (request.kind != POOL_SHORT && !leaves_room_for_short_jobs(pool, request))
        return false;
    for (int i = 0; i < POOL_PLACES; i++) {
        struct place *place = &pool->places[i];
        if (place->taken)
            continue;
        place->taken = arena_take(&pool->arena, &place->part, request.bytes) != NULL;
        place->kind = request.kind;
        waiter->place = i;
        return place->taken;
    }
    return false;
}

/* A waiter that does not fit holds back those behind it, or small jobs would starve a large one.
 * But while a long job or an animation runs, that wait could take seconds, so then any short job
 * that fits may overtake. */
static void dispatch(struct queue *queue)
{
    struct pool *pool = (struct pool *)queue;
    bool one_is_blocked = false;
    for (struct waiter *next = queue->first; next; next = next->next) {
        struct pool_waiter *waiter = (struct pool_waiter *)next;
        if (one_is_blocked && waiter->request.kind != POOL_SHORT)
            continue;
        if (find_place(pool, waiter))
            queue_serve(queue, next);
        else if (count_lasting(pool).bytes > 0)
            one_is_blocked = true;
        else
            return;
    }
}

void pool_init(struct pool *pool, uint8_t *memory, size_t bytes)
{
    *pool = (struct pool){.queue = QUEUE_INITIALIZER(dispatch)};
    pool->arena.base = memory;
    pool->arena.size = bytes / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
}

int pool_take(struct pool *pool, struct pool_request request, struct work *work)
{
    struct pool_waiter self = {.waiter.rank = request.rank, .request = request};
    queue_lock(&pool->queue);
    const bool served = queue_wait(&pool->queue, &self.waiter, work, INFINITY);
    queue_unlock(&pool->queue);
    return served ? self.place : POOL_STOPPED;
}

uint8_t *pool_memory(const struct pool *pool, int place)
{
    return pool->arena.base + pool->places[place].part.offset;
}

void pool_give_back(struct pool *pool, int place)
{
    queue_lock(&pool->queue);
    arena_give_back(&pool->arena, &pool->places[place].part);
    pool->places[place].taken = false;
    queue_unlock(&pool->queue);
}
