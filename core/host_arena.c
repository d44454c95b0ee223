#include "core/host_arena.h"

#include <assert.h>
#include <string.h>

#include "core/memory.h"

/* Charged with each block, for our header, memory_alloc()'s header and its alignment. */
enum { BLOCK_OVERHEAD = 192 };
/* Every job shares the budget's lock, so small blocks are charged several at a time. */
#define LEAST_CHARGE (4 * KIB)

struct host_arena_block {
    struct host_arena_block *older;
    max_align_t data[];
};

static bool charge(const struct host_arena *arena, size_t bytes, struct error *error)
{
    struct account *account = work_account(arena->work);
    if (bytes <= account_room(account))
        return account_charge(account, bytes, error);
    if (arena->use == HOST_ARENA_SPEC)
        return fail(error, ERROR_BODY_TOO_LARGE,
                    "the spec has more values than blurd's memory budget of %zu MiB can hold",
                    memory_limit() / MIB);
    return fail(error, ERROR_IMAGE_TOO_LARGE,
                "at this image size, the steps' weights do not fit in blurd's memory budget "
                "of %zu MiB; use fewer steps at a time",
                memory_limit() / MIB);
}

void *host_arena_alloc(struct host_arena *arena, size_t bytes, struct error *error)
{
    assert(bytes < SIZE_MAX / 4);
    const size_t cost = bytes + BLOCK_OVERHEAD;
    const size_t charged = cost > arena->spare ? MAX(cost, LEAST_CHARGE) : 0;
    if (charged && !charge(arena, charged, error))
        return NULL;
    /* Not from malloc, which would keep large blocks resident outside the budget once freed. */
    struct host_arena_block *block = memory_alloc(sizeof *block + bytes);
    if (!block) {
        account_refund(work_account(arena->work), charged);
        fail_out_of_memory(error);
        return NULL;
    }
    block->older = arena->newest;
    arena->newest = block;
    arena->reserved += charged;
    arena->spare = arena->spare + charged - cost;
    return memset(block->data, 0, bytes);
}

char *host_arena_copy_text(struct host_arena *arena, struct bytes text, struct error *error)
{
    char *copy = host_arena_alloc(arena, text.size + 1, error);
    return copy && text.size ? memcpy(copy, text.data, text.size) : copy;
}

void host_arena_free(struct host_arena *arena)
{
    /* Refunded first, so that the blocks have room in the budget to be kept for reuse. */
    account_refund(work_account(arena->work), arena->reserved);
    arena->reserved = arena->spare = 0;
    while (arena->newest) {
        struct host_arena_block *block = arena->newest;
        arena->newest = block->older;
        memory_free(block);
    }
}
