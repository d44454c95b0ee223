/* Blocks of memory that are freed together: those of one spec, or of one plan. */
#pragma once

#include "core/error.h"

/* Starts zeroed. */
struct host_arena {
    struct host_arena_block *newest;
};

/* Cleared, and aligned for any type. */
void *host_arena_alloc(struct host_arena *arena, size_t bytes, struct error *error);
void host_arena_free(struct host_arena *arena);
