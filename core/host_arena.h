/* Blocks of memory that are freed together: those of one spec, or of one plan. Each block is
 * charged to a job's account before it is allocated. One thread at a time may use an arena. */
#pragma once

#include "core/error.h"
#include "core/work.h"

/* What an arena holds. This decides the error for a block that the budget could never cover. */
enum host_arena_use {
    HOST_ARENA_PLAN, /* ERROR_IMAGE_TOO_LARGE. */
    HOST_ARENA_SPEC, /* ERROR_BODY_TOO_LARGE. */
};

/* Starts zeroed. The owner may set the first two members. */
struct host_arena {
    struct work *work; /* Whose account pays. NULL outside a job, where nothing is charged. */
    enum host_arena_use use;
    size_t reserved; /* What this arena has charged. host_arena_free() refunds it. */
    size_t spare;    /* The part of that which no block has yet. */
    struct host_arena_block *newest;
};

/* A cleared block, aligned for any type, which the arena owns. Never waits: if the budget is too
 * full just now, it fails with ERROR_OVERLOADED. A failure leaves the arena as it was. */
void *host_arena_alloc(struct host_arena *arena, size_t bytes, struct error *error);

/* A copy of `text` with a NUL after it. Fails as host_arena_alloc() does. */
char *host_arena_copy_text(struct host_arena *arena, struct bytes text, struct error *error);

/* Frees every block. The arena is then empty, and may be used again. */
void host_arena_free(struct host_arena *arena);
