#include "gpu/runtime/arena.h"

uint8_t *arena_take(struct arena *arena, struct arena_part *part, size_t bytes)
{
    const size_t size = arena_size(bytes);
    size_t offset = 0;
    struct arena_part **link = &arena->parts;
    while (*link && (*link)->offset - offset < size) {
        offset = (*link)->offset + (*link)->size;
        link = &(*link)->next;
    }
    if (arena->size - offset < size)
        return NULL;
    *part = (struct arena_part){offset, size, *link};
    *link = part;
    return arena->base + offset;
}

void arena_give_back(struct arena *arena, const struct arena_part *part)
{
    struct arena_part **link = &arena->parts;
    while (*link != part)
        link = &(*link)->next;
    *link = part->next;
}
