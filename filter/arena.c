#include "filter/arena.h"

#include <stdlib.h>

struct arena_block {
    struct arena_block *older;
    max_align_t data[];
};

void *arena_alloc(struct arena *arena, size_t bytes, struct error *error)
{
    struct arena_block *block = calloc(1, sizeof *block + bytes);
    if (!block) {
        fail_out_of_memory(error);
        return NULL;
    }
    block->older = arena->newest;
    arena->newest = block;
    return block->data;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}
