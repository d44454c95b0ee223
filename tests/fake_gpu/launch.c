/* The limits of a launch, which are those of the oldest GPU that blurd supports. */
#include <cuda_runtime_api.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "tests/fake_gpu/block.h"

#define DEFAULT_SHARED_BYTES (48 * KIB)
#define MAX_SHARED_BYTES (64 * KIB)
enum { MAX_GRID_SIDE = 65535, MAX_BLOCK_DEPTH = 64, MAX_KERNELS = 4096 };

/* A hash table, with relaxed atomics so that ThreadSanitizer sees no order between its users. */
static struct kernel_limit {
    _Atomic uintptr_t kernel;
    _Atomic size_t shared_bytes; /* 0 for the default. */
} limits[MAX_KERNELS];

static _Atomic size_t *shared_limit_of(uintptr_t kernel)
{
    for (size_t i = kernel / 16;; i++) {
        struct kernel_limit *limit = &limits[i % MAX_KERNELS];
        uintptr_t found = 0;
        if (atomic_compare_exchange_strong_explicit(&limit->kernel, &found, kernel,
                                                    memory_order_relaxed, memory_order_relaxed) ||
            found == kernel)
            return &limit->shared_bytes;
    }
}

cudaError_t fake_set_shared_limit(uintptr_t kernel, size_t bytes)
{
    if (bytes > MAX_SHARED_BYTES)
        return cudaErrorInvalidValue;
    atomic_store_explicit(shared_limit_of(kernel), bytes, memory_order_relaxed);
    sched_yield(); /* Gives another thread the chance to set it too, before this one launches. */
    return cudaSuccess;
}

static bool is_within(struct fake_index size, unsigned x, unsigned y, unsigned z)
{
    return size.x && size.y && size.z && size.x <= x && size.y <= y && size.z <= z;
}

struct launch {
    struct fake_grid grid;
    _Alignas(FAKE_ARGUMENT_ALIGNMENT) char arguments[FAKE_ARGUMENT_BYTES];
};

static cudaError_t run_launch(const void *copy)
{
    const struct launch *launch = copy;
    fake_run_grid(&launch->grid, launch->arguments);
    return cudaSuccess;
}

cudaError_t fake_launch(cudaStream_t stream, uintptr_t kernel, const struct fake_grid *grid,
                        const void *arguments, size_t size)
{
    const struct fake_index threads = grid->threads;
    if (!is_within(grid->blocks, INT32_MAX, MAX_GRID_SIDE, MAX_GRID_SIDE) ||
        !is_within(threads, FAKE_MAX_THREADS, FAKE_MAX_THREADS, MAX_BLOCK_DEPTH) ||
        threads.x * threads.y * threads.z > FAKE_MAX_THREADS)
        return cudaErrorInvalidConfiguration;
    const size_t limit = atomic_load_explicit(shared_limit_of(kernel), memory_order_relaxed);
    if (grid->shared_bytes > (limit ? limit : DEFAULT_SHARED_BYTES))
        return cudaErrorInvalidValue;
    struct launch launch;
    launch.grid = *grid;
    memcpy(launch.arguments, arguments, size);
    return fake_enqueue(stream, run_launch, &launch, offsetof(struct launch, arguments) + size);
}
