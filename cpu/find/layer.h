/* One row of a layer of find/network.h, at each SIMD level. */
#pragma once

#include "find/network.h"

/* A whole tensor, or a ring that holds only its last few rows. */
struct tensor_rows {
    float *values;
    int width, height, channels;
    int row_mask; /* Row y is at y & row_mask. */
};

static inline float *rows_pixel(struct tensor_rows rows, int x, int y)
{
    return rows.values + ((ptrdiff_t)(y & rows.row_mask) * rows.width + x) * rows.channels;
}

static inline bool rows_hold(struct tensor_rows rows, int x, int y)
{
    return (unsigned)x < (unsigned)rows.width && (unsigned)y < (unsigned)rows.height;
}

struct cpu_layer {
    const struct layer *layer;
    const float *weights; /* The network's. */
    const float *gate;
    struct tensor_rows source, addend, target;
    bool prefetches; /* The tensors are too large to be in the caches. */
};

typedef void layer_row(const struct cpu_layer *call, int y);

layer_row layer_row_plain, layer_row_sse2, layer_row_avx2, layer_row_avx512, layer_row_neon;
