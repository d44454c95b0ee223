/* Runs the layers of a chain (find/network.h) together, so that its inner tensors never leave the
 * caches. Each is only a ring of a few rows, which are made as the next layer needs them.
 *
 * Each thread makes one stripe of the last layer's rows, with rings of its own. So the inner rows
 * near the edge between two stripes are made twice. */
#pragma once

#include "core/work.h"
#include "cpu/find/layer.h"

struct chain {
    struct cpu_layer calls[CHAIN_MAX_LAYERS]; /* On whole tensors. */
    int length;
    layer_row *make_row;
    float *spare; /* Memory that only inner tensors use. */
    size_t spare_floats;
};

/* One for each core that is to be had now, or 0 if the layers had better run one by one. */
unsigned chain_stripes(const struct chain *chain, const struct work *work);

/* Makes the last layer's target. False if it was stopped. */
bool chain_run(const struct chain *chain, unsigned stripes, struct work *work);
