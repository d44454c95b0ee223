/* Mask slots: a cache of filter weights in the device's constant memory. Slots are found by
 * content, and the least recently used is replaced. This is the host's bookkeeping;
 * gpu/primitives/mask_slots.cuh has the memory itself. */
#pragma once

#include "core/base.h"

C_API_BEGIN

/* A bank fills the 64 KiB of constant memory that one CUDA file may have. */
enum {
    MASK_SMALL_SLOTS = 16,
    MASK_SMALL_WEIGHTS = 256,
    MASK_LARGE_SLOTS = 3,
    MASK_LARGE_WEIGHTS = 4096,
    MASK_BANK_WEIGHTS =
        MASK_SMALL_SLOTS * MASK_SMALL_WEIGHTS + MASK_LARGE_SLOTS * MASK_LARGE_WEIGHTS,
};

/* Starts zeroed. One thread at a time. */
struct mask_bank {
    struct mask_slot {
        int count;
        uint64_t last_used;
    } slots[MASK_SMALL_SLOTS + MASK_LARGE_SLOTS];
    uint64_t clock;
    float weights[MASK_BANK_WEIGHTS]; /* What the device holds once its stream has caught up. */
};

/* Sets `*offset` to the place in the bank of 1 to MASK_LARGE_WEIGHTS weights. Returns true if they
 * are there already. Otherwise the caller uploads them, or calls mask_bank_clear() if it cannot. */
bool mask_bank_find(struct mask_bank *bank, const float *weights, int count, int *offset);
void mask_bank_clear(struct mask_bank *bank);

struct mask_slot_counts {
    uint64_t hits, misses;
};

/* Over all banks, since the process started. Any thread. */
struct mask_slot_counts mask_slot_counts(void);

C_API_END
