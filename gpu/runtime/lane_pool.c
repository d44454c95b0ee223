#include "gpu/runtime/lane_pool.h"

#include "core/clock.h"
#include "gpu/runtime/check.h"

enum { LONG_JOB_LANES = 4 };
#define POLL_SECONDS 0.1

struct lane_waiter {
    size_t bytes;
    bool long_job;
    struct lane *lane; /* Set when it is served, and taken off the list. */
    pthread_cond_t served;
    struct lane_waiter *next;
};

cudaError_t lane_pool_create(struct lane_pool *pool, size_t device_bytes)
{
    pthread_mutex_init(&pool->lock, NULL);
    pool->arena.size = device_bytes / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    RETURN_IF_FAILED(cudaMalloc((void **)&pool->arena.base, pool->arena.size));
    for (int i = 0; i < LANE_COUNT; i++)
        RETURN_IF_FAILED(lane_create(&pool->lanes[i]));
    return cudaSuccess;
}

void lane_pool_destroy(struct lane_pool *pool)
{
    for (int i = 0; i < LANE_COUNT; i++)
        lane_destroy(&pool->lanes[i]);
    cudaFree(pool->arena.base);
    pthread_mutex_destroy(&pool->lock);
}

size_t lane_pool_job_limit(const struct lane_pool *pool)
{
    return (pool->arena.size - pool->arena.size / 8) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
}

static bool long_job_may_start(const struct lane_pool *pool, size_t bytes)
{
    int lanes = 0;
    for (int i = 0; i < LANE_COUNT; i++) {
        if (pool->lanes[i].in_use && pool->lanes[i].long_job) {
            lanes++;
            bytes += pool->lanes[i].part.size;
        }
    }
    return lanes < LONG_JOB_LANES && bytes <= lane_pool_job_limit(pool);
}

static struct lane *try_to_take(struct lane_pool *pool, size_t bytes, bool long_job)
{
    struct lane *lane = pool->lanes;
    while (lane < pool->lanes + LANE_COUNT && lane->in_use)
        lane++;
    if (lane == pool->lanes + LANE_COUNT || (long_job && !long_job_may_start(pool, bytes)))
        return NULL;
    lane->memory = arena_take(&pool->arena, &lane->part, bytes);
    lane->in_use = lane->memory != NULL;
    lane->long_job = long_job;
    return lane->in_use ? lane : NULL;
}

static bool runs_long_jobs(const struct lane_pool *pool)
{
    for (int i = 0; i < LANE_COUNT; i++)
        if (pool->lanes[i].in_use && pool->lanes[i].long_job)
            return true;
    return false;
}

/* A waiter that does not fit holds back those behind it, or small jobs would starve a large one.
 * But while a long job runs that could take seconds, so then whatever is short and fits goes by. */
static void serve_waiters(struct lane_pool *pool)
{
    bool passing = false;
    for (struct lane_waiter **link = &pool->waiters; *link;) {
        struct lane_waiter *waiter = *link;
        if (!passing || !waiter->long_job)
            waiter->lane = try_to_take(pool, waiter->bytes, waiter->long_job);
        if (waiter->lane) {
            *link = waiter->next;
            pthread_cond_signal(&waiter->served);
        } else if (runs_long_jobs(pool)) {
            passing = true;
            link = &waiter->next;
        } else {
            return;
        }
    }
}

static struct lane_waiter **link_to(struct lane_pool *pool, const struct lane_waiter *waiter)
{
    struct lane_waiter **link = &pool->waiters;
    while (*link != waiter)
        link = &(*link)->next;
    return link;
}

struct lane *lane_pool_take(struct lane_pool *pool, size_t bytes, bool long_job, struct work *work)
{
    struct lane_waiter self = {.bytes = bytes, .long_job = long_job};
    clock_cond_init(&self.served);
    pthread_mutex_lock(&pool->lock);
    *link_to(pool, NULL) = &self;
    serve_waiters(pool);
    while (!self.lane && work_continue(work))
        clock_wait_until(&self.served, &pool->lock, clock_now() + POLL_SECONDS);
    if (!self.lane) {
        *link_to(pool, &self) = self.next;
        serve_waiters(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_destroy(&self.served);
    return self.lane;
}

void lane_pool_give_back(struct lane_pool *pool, struct lane *lane)
{
    pthread_mutex_lock(&pool->lock);
    arena_give_back(&pool->arena, &lane->part);
    lane->in_use = false;
    serve_waiters(pool);
    pthread_mutex_unlock(&pool->lock);
}
