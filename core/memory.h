/* Large blocks of memory, which callers first reserve in core/budget.h. Any thread.
 *
 * Freed blocks are cached for reuse, since faulting in fresh pages costs as much as a blur. They go
 * back to the system after a second or two unused. */
#pragma once

#include "core/base.h"
#include "core/budget.h"

/* Tunes malloc. Call it once, before any thread starts. */
void memory_prepare_process(void);

/* 64-byte aligned and not cleared; NULL if the system refuses. memory_free() accepts NULL. */
void *memory_alloc(size_t bytes);
void memory_free(void *start);

/* memory_alloc() for a worst case, of which little will be filled before it is shrunk. Such blocks
 * are reused only for each other: an image would have to fault the rest back in. */
void *memory_alloc_sparse(size_t bytes);

/* Enlarges a block with its contents, without holding two copies of a large one. The block may
 * move. NULL, with the block as it was, if the system refuses. */
void *memory_grow(void *start, size_t bytes);

/* Gives back all but the first `bytes` of a block, in place. */
void memory_shrink(void *start, size_t bytes);

/* The same, but it may move them where that is quicker. Returns where they are, and cannot fail. */
void *memory_fit(void *start, size_t bytes);

/* The most that the cache may hold; unlimited until set. Setting it is cheap and takes no lock, and
 * memory_trim_cache() then gives back what is over. */
void memory_set_cache_limit(size_t bytes);
void memory_trim_cache(void);
size_t memory_cached(void);

/* Owned bytes from memory_alloc(). */
struct buffer {
    uint8_t *data;
    size_t size;
};
