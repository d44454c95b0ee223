/* Runs a kernel's thread blocks on the calling thread, one after another.
 *
 * Each CUDA thread is a fibre, which runs until it ends or has to wait for others. Some launches
 * take their blocks and threads in ascending order and some in descending, so that a missing
 * barrier usually gives a wrong result. If a block's threads wait at different barriers, or for one
 * another in any way that cannot end, the program prints where they wait and aborts. */
#pragma once

#include <pthread.h>

#include "core/base.h"

C_API_BEGIN

enum { FAKE_WARP = 32, FAKE_MAX_THREADS = 1024 };

struct fake_index {
    unsigned x, y, z;
};

/* CUDA's built-in variables, for the thread that is running. */
extern __thread struct fake_position {
    struct fake_index thread, block, block_size, grid_size;
    int lane;
    void *dynamic_shared; /* It is of the exact size, and starts as rubbish. */
} fake_position;

struct fake_grid {
    struct fake_index blocks, threads;
    size_t shared_bytes;
    /* Held while a block runs, since __shared__ variables are static ones. */
    pthread_mutex_t *static_shared_lock;
    void (*kernel)(const void *arguments);
};

void fake_run_grid(const struct fake_grid *grid, const void *arguments);

/* The rest is for kernels. `site` is the caller's file and line, and is compared by address. */

/* __syncthreads(). Returns how many threads voted yes, and how many had not ended. */
struct fake_votes {
    int yes, all;
};
struct fake_votes fake_barrier(const char *site, bool vote);

/* Waits until each lane of `mask` has called or ended. Then calls `combine` once, with every
 * caller's `operands` by lane, and NULL for the other lanes. */
typedef void fake_combine(void *const operands[FAKE_WARP]);
void fake_warp_call(const char *site, unsigned mask, void *operands, fake_combine *combine);

/* Lets the block's other threads run. */
void fake_yield(void);

C_API_END
