/* A faster sum along x for the separable primitive with AVX2, in 16-bit integers. It applies to
 * symmetric kernels whose float sums never round (see WHOLE_WEIGHT), so that the order of the terms
 * does not matter. The kernel is *folded*: the two samples that share a weight are added before
 * multiplying.
 *
 * In floats, a narrow Gaussian takes 10 to 50% longer, even with AVX-512. */
#pragma once

#include "core/simd.h"
#include "filter/plan/plan.h"

enum { FOLDED_MAX_RADIUS = 32 };

struct folded_kernel {
    /* Makes what sum_along() would from the samples themselves, and may write as far. `line` is
     * 64-byte aligned scratch, as large as the line of floats would be, its slack included. */
    void (*sum_along)(float *sums, int length, const uint8_t *samples,
                      const struct folded_kernel *kernel, void *line);
    int radius, channels;
    int16_t weights[FOLDED_MAX_RADIUS + 2]; /* From the centre outwards, and then zeros. */
};

/* The result's `sum_along` is NULL unless this separable pass can be folded and is quicker that
 * way. Allocates nothing; threads may share the result. */
struct folded_kernel fold_kernel(const struct pass *pass, enum simd_level simd);

void sum_folded_avx2(float *sums, int length, const uint8_t *samples,
                     const struct folded_kernel *kernel, void *line);
