/* Runs a plan on the host. No shared state: any thread may call with its own image. */
#pragma once

#include "core/simd.h"
#include "core/work.h"
#include "filter/plan/plan.h"

/* The most that cpu_run() allocates on `threads` threads, beside the source's buffer. */
size_t cpu_run_bytes(const struct plan *plan, unsigned threads);

/* `image` holds the source, in a memory_alloc() block of plan->buffer_bytes[0]. It is replaced by
 * the result, and the caller frees it whether or not this succeeds. Every `simd` level up to
 * simd_best() gives the same pixels. Fails only when stopped or out of memory. */
bool cpu_run(const struct plan *plan, struct image *image, enum simd_level simd, struct work *work,
             struct error *error);
