/* Blocks of memory that are freed together: those of one spec, or of one plan. */
#pragma once

#include "core/error.h"

/* Starts zeroed. */
struct arena {
    struct arena_block *newest;
};

/* Cleared, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t bytes, struct error *error);
void arena_free(struct arena *arena);
