/* Hands out parts of one block of device memory, first fit. The caller does the locking. */
#pragma once

#include "core/base.h"

enum { ARENA_ALIGNMENT = 256 };

/* What `bytes` take up, so that whatever follows them is aligned. */
static inline size_t arena_size(size_t bytes)
{
    return round_up(bytes, ARENA_ALIGNMENT);
}

/* The caller's record of one part. It stays where it is until given back. */
struct arena_part {
    size_t offset, size;
    struct arena_part *next;
};

struct arena {
    uint8_t *base;
    size_t size;
    struct arena_part *parts; /* In use, sorted by offset. */
};

/* NULL if no gap is large enough now. */
uint8_t *arena_take(struct arena *arena, struct arena_part *part, size_t bytes);
void arena_give_back(struct arena *arena, const struct arena_part *part);
