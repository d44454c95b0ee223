/* Where core/memory.c gets its large blocks: whole pages from the kernel. Any thread.
 *
 * Under a sanitizer they come from malloc, so that it can see leaks and overruns. Sizes are
 * multiples of the page size. */
#pragma once

#include "core/base.h"

/* NULL if the system refuses. */
void *mapping_create(size_t size);
void mapping_destroy(void *start, size_t size);

/* Keeps the contents. Growing may move them, and gives NULL, with the pages as they were, if the
 * system refuses. Shrinking never moves them. */
void *mapping_resize(void *start, size_t size, size_t new_size);

/* Huge pages fault in far sooner, but make all of a block resident however little is used. */
void mapping_prefer_huge(void *start, size_t size, bool huge);

/* Tells AddressSanitizer that only the first `used` bytes may be touched. */
void mapping_set_used(void *start, size_t size, size_t used);
