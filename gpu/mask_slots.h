/* Constant-memory slots for kernel weights, found by content and reused least recently used. */
#pragma once

#include "core/base.h"

C_API_BEGIN

struct mask_slot_counts {
    uint64_t hits, misses;
};

/* Since the process started. Any thread. */
struct mask_slot_counts mask_slot_counts(void);

C_API_END
