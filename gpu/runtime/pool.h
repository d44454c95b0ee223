/* Admission to the device: a job waits here for a place (a stream and its buffers), and for its
 * part of the device's memory.
 *
 * Jobs are served by rank. Long or large ones, and animations, may have only a few places and part
 * of the memory between them, so that short ones always find room. Any thread may call. */
#pragma once

#include "core/queue.h"
#include "gpu/runtime/arena.h"

enum { POOL_PLACES = 24, POOL_LONG_PLACES = 4, POOL_ANIMATION_PLACES = 16, POOL_STOPPED = -1 };

/* An animation keeps its place for long, but mostly while the host decodes and encodes. */
enum pool_kind { POOL_SHORT, POOL_LONG, POOL_ANIMATION };

struct pool {
    struct queue queue; /* Its lock guards the rest. */
    struct arena arena;
    struct place {
        bool taken;
        enum pool_kind kind;
        struct arena_part part;
    } places[POOL_PLACES];
};

/* Shares out `bytes` at `memory`, which stay the caller's. */
void pool_init(struct pool *pool, uint8_t *memory, size_t bytes);

/* The most memory that one job may ask for. */
size_t pool_job_limit(const struct pool *pool);

struct pool_request {
    size_t bytes;
    enum pool_kind kind;
    double rank;
};

/* Waits for a place, and returns its index; or POOL_STOPPED if `work` is stopped first. */
int pool_take(struct pool *pool, struct pool_request request, struct work *work);

/* The memory of a place that the caller has taken. */
uint8_t *pool_memory(const struct pool *pool, int place);

/* The device must have finished with that memory. */
void pool_give_back(struct pool *pool, int place);
