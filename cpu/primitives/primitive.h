/* What each primitive of filter/plan/plan.h provides on the host. */
#pragma once

#include "core/simd.h"
#include "core/work.h"
#include "filter/plan/plan.h"

struct cpu_pass {
    const struct pass *pass;
    struct image source, second, mask, target; /* The middle two only if the pass has them. */
    enum simd_level simd;
    struct work *work;
    unsigned threads; /* The most threads to use. */
    void *scratch;    /* scratch_bytes() for that many, 64-byte aligned and not cleared. */
};

/* Thread number `thread`'s part of the scratch, when every thread has `thread_bytes` of it. */
static inline void *thread_scratch(const struct cpu_pass *call, unsigned thread,
                                   size_t thread_bytes)
{
    return (uint8_t *)call->scratch + thread * thread_bytes;
}

struct cpu_primitive {
    /* Enough for any of the pass's windows at any SIMD level. May be NULL for none. */
    size_t (*scratch_bytes)(const struct pass *pass, unsigned threads);
    /* Computes one window of the target, and allocates nothing. False if it was stopped. */
    bool (*run)(const struct cpu_pass *call, struct rect window);
};

extern const struct cpu_primitive cpu_separable, cpu_dense, cpu_whole_dense, cpu_sparse, cpu_box,
    cpu_resample, cpu_varying_gaussian, cpu_varying_disk, cpu_block_mean, cpu_cell_means,
    cpu_median, cpu_extreme, cpu_bilateral, cpu_gradient, cpu_mix, cpu_remap, cpu_rotate, cpu_sweep,
    cpu_depth, cpu_flatten, cpu_colour_map, cpu_matte_fit, cpu_matte;

/* Cuts `window` into tiles of at most this size, and computes them on up to call->threads threads.
 * Tasks that run at the same time get different `thread` numbers, from 0, and share `context`.
 * Returns when all are done; false if the job was stopped. */
typedef void cpu_tile_task(const struct cpu_pass *call, struct rect tile, unsigned thread,
                           void *context);
bool cpu_for_each_tile(const struct cpu_pass *call, struct rect window, int tile_width,
                       int tile_height, cpu_tile_task *task, void *context);
