#include "core/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/clock.h"

#if defined(__has_feature)
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

/* Smaller blocks come from malloc. Under a sanitizer all do, so that it sees their true ends. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    HAS_FEATURE(address_sanitizer) || HAS_FEATURE(thread_sanitizer)
#define SMALLEST_MAPPED SIZE_MAX
#else
#define SMALLEST_MAPPED (64 * KIB)
#endif

#define HUGE_PAGE (2 * MIB)
#define KEEP_SECONDS 1.0

/* Sits just before the bytes that the caller gets. */
struct block {
    _Alignas(64) size_t mapped; /* The mapping's size; 0 for a block from malloc. */
    size_t asked;               /* Before any resizing: the next such request fits it best. */
    bool sparse;
    double freed_at;
    struct block *next;
};

static struct {
    pthread_mutex_t lock; /* Guards all below. Never held across a system call that unmaps. */
    pthread_cond_t kept_some;
    size_t limit, reserved, kept_bytes;
    struct block *kept; /* Most recently freed first. */
    bool freed_lately;
} pool = {
    .lock = PTHREAD_MUTEX_INITIALIZER, .kept_some = PTHREAD_COND_INITIALIZER, .limit = SIZE_MAX};

static size_t mapping_size(size_t bytes)
{
    return round_up(sizeof(struct block) + bytes, (size_t)sysconf(_SC_PAGESIZE));
}

/* Unlocks the pool, and unmaps the kept blocks that are over budget or freed before `since`. */
static void unlock_and_evict(double since)
{
    const size_t room = pool.limit - MIN(pool.reserved, pool.limit);
    struct block *evicted = NULL;
    if (pool.kept_bytes > room || since > 0) {
        struct block **link = &pool.kept;
        pool.kept_bytes = 0;
        while (*link && (*link)->freed_at >= since && pool.kept_bytes + (*link)->mapped <= room) {
            pool.kept_bytes += (*link)->mapped;
            link = &(*link)->next;
        }
        evicted = *link;
        *link = NULL;
    }
    pthread_mutex_unlock(&pool.lock);
    while (evicted) {
        struct block *next = evicted->next;
        munmap(evicted, evicted->mapped);
        evicted = next;
    }
}

/* Returns what a burst left behind, and then sleeps until the next one. */
static void *janitor_main(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&pool.lock);
        while (!pool.kept && !pool.freed_lately)
            pthread_cond_wait(&pool.kept_some, &pool.lock);
        pool.freed_lately = false;
        pthread_mutex_unlock(&pool.lock);

        usleep((useconds_t)(KEEP_SECONDS * 1e6));

        pthread_mutex_lock(&pool.lock);
        const bool quiet = !pool.freed_lately;
        unlock_and_evict(clock_now() - KEEP_SECONDS);
        if (quiet)
            malloc_trim(0);
    }
    return unused;
}

static void start_janitor(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, janitor_main, NULL) == 0) {
        pthread_setname_np(thread, "blurd-memory");
        pthread_detach(thread);
    }
}

void memory_set_limit(size_t bytes)
{
    /* Left to itself, malloc raises this and then hoards what the codec libraries free. */
    mallopt(M_MMAP_THRESHOLD, (int)MIB);
    pthread_mutex_lock(&pool.lock);
    pool.limit = bytes;
    unlock_and_evict(0);
}

size_t memory_limit(void)
{
    pthread_mutex_lock(&pool.lock);
    const size_t limit = pool.limit;
    pthread_mutex_unlock(&pool.lock);
    return limit;
}

size_t memory_reserved(void)
{
    pthread_mutex_lock(&pool.lock);
    const size_t reserved = pool.reserved;
    pthread_mutex_unlock(&pool.lock);
    return reserved;
}

bool memory_reserve(size_t bytes)
{
    pthread_mutex_lock(&pool.lock);
    const bool fits = pool.reserved <= pool.limit && bytes <= pool.limit - pool.reserved;
    if (fits)
        pool.reserved += bytes;
    unlock_and_evict(0);
    return fits;
}

void memory_release(size_t bytes)
{
    pthread_mutex_lock(&pool.lock);
    pool.reserved -= bytes;
    pthread_mutex_unlock(&pool.lock);
}

/* The kept block of this kind that was asked for at the nearest size, within a quarter. */
static struct block *take_kept(size_t bytes, bool sparse)
{
    pthread_mutex_lock(&pool.lock);
    struct block **best = NULL;
    size_t best_gap = bytes / 4;
    for (struct block **link = &pool.kept; *link && best_gap > 0; link = &(*link)->next) {
        const size_t gap = MAX((*link)->asked, bytes) - MIN((*link)->asked, bytes);
        if (gap < best_gap && (*link)->sparse == sparse) {
            best = link;
            best_gap = gap;
        }
    }
    struct block *block = best ? *best : NULL;
    if (block) {
        *best = block->next;
        pool.kept_bytes -= block->mapped;
    }
    pthread_mutex_unlock(&pool.lock);
    return block;
}

static struct block *map_block(size_t bytes, bool sparse)
{
    const size_t size = mapping_size(bytes);
    struct block *kept = take_kept(bytes, sparse), *block;
    if (!kept && sparse) /* The source's block is free by now, and costs no new pages. */
        kept = take_kept(bytes, false);
    if (kept && kept->mapped == size && kept->sparse == sparse)
        return kept;
    if (kept) {
        block = mremap(kept, kept->mapped, size, MREMAP_MAYMOVE);
        if (block == MAP_FAILED)
            munmap(kept, kept->mapped);
    } else {
        block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    if (block == MAP_FAILED)
        return NULL;
    /* Huge pages fault in far sooner, but would make all of a sparse block resident. */
    if (size >= 2 * HUGE_PAGE)
        madvise(block, size, sparse ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
    block->mapped = size;
    return block;
}

static void *allocate(size_t bytes, bool sparse)
{
    if (bytes > SIZE_MAX / 2)
        return NULL;
    struct block *block = NULL;
    if (bytes >= SMALLEST_MAPPED)
        block = map_block(bytes, sparse);
    else if (posix_memalign((void **)&block, _Alignof(struct block), sizeof *block + bytes) == 0)
        block->mapped = 0;
    if (!block)
        return NULL;
    block->asked = bytes;
    block->sparse = sparse;
    return block + 1;
}

void *memory_alloc(size_t bytes)
{
    return allocate(bytes, false);
}

void *memory_alloc_sparse(size_t bytes)
{
    return allocate(bytes, true);
}

void *memory_grow(void *start, size_t bytes)
{
    struct block *block = (struct block *)start - 1;
    if (!block->mapped) {
        void *grown = memory_alloc(bytes);
        if (grown) {
            memcpy(grown, start, MIN(block->asked, bytes));
            memory_free(start);
        }
        return grown;
    }
    block = mremap(block, block->mapped, mapping_size(bytes), MREMAP_MAYMOVE);
    if (block == MAP_FAILED)
        return NULL;
    block->mapped = mapping_size(bytes);
    return block + 1;
}

void memory_shrink(void *start, size_t bytes)
{
    struct block *block = (struct block *)start - 1;
    const size_t size = mapping_size(bytes);
    if (size < block->mapped && mremap(block, block->mapped, size, 0) != MAP_FAILED)
        block->mapped = size;
}

void memory_free(void *start)
{
    if (!start)
        return;
    struct block *block = (struct block *)start - 1;
    if (!block->mapped) {
        free(block);
        return;
    }
    static pthread_once_t janitor_once = PTHREAD_ONCE_INIT;
    pthread_once(&janitor_once, start_janitor);

    block->freed_at = clock_now();
    pthread_mutex_lock(&pool.lock);
    block->next = pool.kept;
    pool.kept = block;
    pool.kept_bytes += block->mapped;
    pool.freed_lately = true;
    pthread_cond_signal(&pool.kept_some);
    unlock_and_evict(0);
}
