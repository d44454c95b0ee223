#include "gpu/runtime/mask_slots.h"

#include <stdatomic.h>
#include <string.h>

static _Atomic uint64_t hits, misses;

static int slot_offset(int slot)
{
    const int small = MIN(slot, MASK_SMALL_SLOTS);
    return small * MASK_SMALL_WEIGHTS + (slot - small) * MASK_LARGE_WEIGHTS;
}

bool mask_bank_find(struct mask_bank *bank, const float *weights, int count, int *offset)
{
    const bool small = count <= MASK_SMALL_WEIGHTS;
    const int first = small ? 0 : MASK_SMALL_SLOTS;
    const int end = first + (small ? MASK_SMALL_SLOTS : MASK_LARGE_SLOTS);
    const size_t bytes = (size_t)count * sizeof *weights;

    int chosen = first;
    bool found = false;
    for (int i = first; i < end && !found; i++) {
        found = bank->slots[i].count == count &&
                memcmp(bank->weights + slot_offset(i), weights, bytes) == 0;
        if (found || bank->slots[i].last_used < bank->slots[chosen].last_used)
            chosen = i;
    }
    *offset = slot_offset(chosen);
    bank->slots[chosen] = (struct mask_slot){.count = count, .last_used = ++bank->clock};
    if (!found)
        memcpy(bank->weights + *offset, weights, bytes);
    atomic_fetch_add_explicit(found ? &hits : &misses, 1, memory_order_relaxed);
    return found;
}

void mask_bank_clear(struct mask_bank *bank)
{
    memset(bank->slots, 0, sizeof bank->slots);
}

struct mask_slot_counts mask_slot_counts(void)
{
    return (struct mask_slot_counts){.hits = atomic_load(&hits), .misses = atomic_load(&misses)};
}
