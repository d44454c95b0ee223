/* Runs a plan on the host. No shared state: any thread may call with its own buffers. */
#pragma once

#include "core/simd.h"
#include "core/work.h"
#include "filter/plan/plan.h"

/* A plan's buffers in the host's memory. Starts zeroed; each is allocated when first needed, and
 * grows, with its contents, if a later plan needs more. */
struct cpu_buffers {
    void *blocks[PLAN_MAX_BUFFERS];
    size_t bytes[PLAN_MAX_BUFFERS];
};

/* One buffer, or all. Both accept those that were never allocated. */
void cpu_buffer_free(struct cpu_buffers *buffers, int buffer);
void cpu_buffers_free(struct cpu_buffers *buffers);

/* Gives back what an earlier plan needed of each buffer and this one does not. None moves. */
void cpu_buffers_trim(struct cpu_buffers *buffers, const struct plan *plan);

/* Allocates input `index`, and sets `*input` to a view of it for the caller to fill before
 * cpu_run(). `buffers` owns the memory. Fails only when out of memory. */
bool cpu_input(struct cpu_buffers *buffers, const struct plan *plan, int index, struct image *input,
               struct error *error);

/* The most that the buffers and cpu_run() on so many threads allocate together. */
size_t cpu_run_bytes(const struct plan *plan, unsigned threads);

/* Runs every pass, and then frees all buffers but the results' and the read-only inputs'. Every
 * `simd` level up to simd_best() gives the same pixels. Fails only when stopped or out of memory.
 */
bool cpu_run(const struct plan *plan, struct cpu_buffers *buffers, enum simd_level simd,
             struct work *work, struct error *error);

/* The same, but it frees nothing: for a plan_part() that stops short of the end. */
bool cpu_run_part(const struct plan *plan, struct cpu_buffers *buffers, enum simd_level simd,
                  struct work *work, struct error *error);

/* A view of a result, valid from a successful cpu_run() until the buffers are reused or freed. */
struct image cpu_result(const struct cpu_buffers *buffers, const struct plan *plan, int index);

/* Likewise of its marks, if it has any. */
struct image cpu_marks(const struct cpu_buffers *buffers, const struct plan *plan, int index);
