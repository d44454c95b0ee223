/* One row of a layer of find/network.h, at each SIMD level. */
#pragma once

#include "find/network.h"

struct cpu_layer {
    const struct layer *layer;
    const float *weights; /* The network's. */
    struct tensor_view source, gate, addend, target;
    bool prefetches; /* The tensors are too large to be in the caches. */
};

typedef void layer_row(const struct cpu_layer *call, int y);

layer_row layer_row_plain, layer_row_sse2, layer_row_avx2, layer_row_avx512, layer_row_neon;
