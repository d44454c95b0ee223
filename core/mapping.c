#include "core/mapping.h"

#include <sys/mman.h>

#if defined(__has_feature)
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    HAS_FEATURE(address_sanitizer) || HAS_FEATURE(thread_sanitizer)

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>

void *mapping_create(size_t size)
{
    return aligned_alloc(64, size);
}

void mapping_destroy(void *start, size_t size)
{
    (void)size;
    free(start);
}

void *mapping_resize(void *start, size_t size, size_t new_size)
{
    if (new_size <= size)
        return start;
    void *moved = mapping_create(new_size);
    if (moved) {
        mapping_set_used(start, size, size);
        memcpy(moved, start, size);
        free(start);
    }
    return moved;
}

void mapping_prefer_huge(void *start, size_t size, bool huge)
{
    (void)start, (void)size, (void)huge;
}

void mapping_set_used(void *start, size_t size, size_t used)
{
    ASAN_UNPOISON_MEMORY_REGION(start, used);
    ASAN_POISON_MEMORY_REGION((char *)start + used, size - used);
}

#else

#define HUGE_PAGE (2 * MIB)

void *mapping_create(size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void mapping_destroy(void *start, size_t size)
{
    munmap(start, size);
}

void *mapping_resize(void *start, size_t size, size_t new_size)
{
    if (new_size == size)
        return start;
    void *moved = mremap(start, size, new_size, new_size > size ? MREMAP_MAYMOVE : 0);
    return moved == MAP_FAILED ? NULL : moved;
}

void mapping_prefer_huge(void *start, size_t size, bool huge)
{
    if (size >= 2 * HUGE_PAGE)
        madvise(start, size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

void mapping_set_used(void *start, size_t size, size_t used)
{
    (void)start, (void)size, (void)used;
}

#endif
