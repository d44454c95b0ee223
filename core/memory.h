/* The process's one memory budget, and the large blocks that spend it. Any thread.
 *
 * Reserving and allocating are apart, so that a job can claim its peak in one step and then never
 * fail halfway. Freed blocks are kept for reuse, since faulting in fresh pages costs as much as a
 * blur. They stay within the part of the budget that is not reserved, and go back to the system
 * after a second or two unused. */
#pragma once

#include "core/base.h"

/* Unlimited until set. */
void memory_set_limit(size_t bytes);
size_t memory_limit(void);
size_t memory_reserved(void);

/* Never waits: false if the budget cannot cover `bytes` now. */
bool memory_reserve(size_t bytes);
void memory_release(size_t bytes);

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

/* Owned bytes from memory_alloc(). */
struct buffer {
    uint8_t *data;
    size_t size;
};
