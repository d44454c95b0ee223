/* Shares a launch's thread blocks among the patches of a batch. */
#pragma once

#include "gpu/find/batch.h"
#include "gpu/runtime/launch.cuh"

struct block_shares {
    int starts[BATCH_MAX_PATCHES + 1] = {};
    int count = 0;

    void add(size_t blocks)
    {
        starts[count + 1] = starts[count] + (int)blocks;
        count++;
    }

    unsigned total() const
    {
        return starts[count];
    }

    /* Returns the patch that has this block, and makes `block` count from that patch's first. */
    __device__ int find(int &block) const
    {
        int patch = 0;
        while (block >= starts[patch + 1])
            patch++;
        block -= starts[patch];
        return patch;
    }
};
