#include "core/host_arena.h"

#include <stdlib.h>

struct host_arena_block {
    struct host_arena_block *older;
    max_align_t data[];
};

void *host_arena_alloc(struct host_arena *arena, size_t bytes, struct error *error)
{
    struct host_arena_block *block = calloc(1, sizeof *block + bytes);
    if (!block) {
        fail_out_of_memory(error);
        return NULL;
    }
    block->older = arena->newest;
    arena->newest = block;
    return block->data;
}

void host_arena_free(struct host_arena *arena)
{
    while (arena->newest) {
        struct host_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
