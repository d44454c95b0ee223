/* Admission to the device: a job waits here for a lane and for its part of the device's memory.
 *
 * Jobs are served in order of arrival. Long or large ones may hold only a few lanes and part of the
 * memory between them, so that short ones always find room. Any thread may call. */
#pragma once

#include <pthread.h>

#include "core/work.h"
#include "gpu/runtime/lane.h"

enum { LANE_COUNT = 16 };

struct lane_pool {
    pthread_mutex_t lock; /* Guards the rest, but for a lane's own resources. */
    struct lane lanes[LANE_COUNT];
    struct arena arena;
    struct lane_waiter *waiters; /* In order of arrival. */
};

/* Expects a zeroed pool. lane_pool_destroy() copes with one that is half made. */
cudaError_t lane_pool_create(struct lane_pool *pool, size_t device_bytes);
void lane_pool_destroy(struct lane_pool *pool);

/* The most device memory that one job may ask for. */
size_t lane_pool_job_limit(const struct lane_pool *pool);

/* A lane whose `memory` has `bytes`, or NULL if `work` was stopped first. */
struct lane *lane_pool_take(struct lane_pool *pool, size_t bytes, bool long_job, struct work *work);

/* The device must have finished with the lane's memory. */
void lane_pool_give_back(struct lane_pool *pool, struct lane *lane);
