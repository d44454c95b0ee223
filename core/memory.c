#include "core/memory.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/mapping.h"

/* Smaller blocks come from malloc. */
#define SMALLEST_MAPPED (64 * KIB)
/* Up to here, a copy costs less than unmapping pages and faulting them in again. Unmapping also
 * interrupts every other core. */
#define LARGEST_COPIED (512 * KIB)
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
    _Atomic size_t limit;
    pthread_mutex_t lock; /* Guards changes to the rest. Never held while unmapping. */
    pthread_cond_t filled;
    _Atomic size_t bytes;
    struct block *blocks; /* Most recently freed first. */
    bool freed_lately;
} cache = {
    .limit = SIZE_MAX, .lock = PTHREAD_MUTEX_INITIALIZER, .filled = PTHREAD_COND_INITIALIZER};

static size_t mapping_size(size_t bytes)
{
    return round_up(sizeof(struct block) + bytes, (size_t)sysconf(_SC_PAGESIZE));
}

static void set_used(struct block *block, size_t bytes)
{
    mapping_set_used(block, block->mapped, sizeof *block + bytes);
}

/* Unlocks the cache, and unmaps the blocks that are over its limit or were freed before `since`. */
static void unlock_and_evict(double since)
{
    const size_t limit = cache.limit;
    struct block *evicted = NULL;
    if (cache.bytes > limit || since > 0) {
        struct block **link = &cache.blocks;
        size_t kept = 0;
        while (*link && (*link)->freed_at >= since && kept + (*link)->mapped <= limit) {
            kept += (*link)->mapped;
            link = &(*link)->next;
        }
        cache.bytes = kept;
        evicted = *link;
        *link = NULL;
    }
    pthread_mutex_unlock(&cache.lock);
    while (evicted) {
        struct block *next = evicted->next;
        mapping_destroy(evicted, evicted->mapped);
        evicted = next;
    }
}

void memory_set_cache_limit(size_t bytes)
{
    cache.limit = bytes;
}

void memory_trim_cache(void)
{
    if (cache.bytes <= cache.limit)
        return;
    pthread_mutex_lock(&cache.lock);
    unlock_and_evict(0);
}

size_t memory_cached(void)
{
    return cache.bytes;
}

/* Gives back what a burst of requests left behind, and then sleeps until the next burst. */
static void *janitor_main(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&cache.lock);
        while (!cache.blocks && !cache.freed_lately)
            pthread_cond_wait(&cache.filled, &cache.lock);
        cache.freed_lately = false;
        pthread_mutex_unlock(&cache.lock);

        usleep((useconds_t)(KEEP_SECONDS * 1e6));

        pthread_mutex_lock(&cache.lock);
        const bool quiet = !cache.freed_lately;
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

void memory_prepare_process(void)
{
    /* Left to itself, malloc raises this threshold, and then hoards what the libraries free. */
    mallopt(M_MMAP_THRESHOLD, (int)MIB);
}

/* The cached block of this kind that was asked for at the nearest size, within a quarter. */
static struct block *take_cached(size_t bytes, bool sparse)
{
    pthread_mutex_lock(&cache.lock);
    struct block **best = NULL;
    size_t best_gap = bytes / 4;
    for (struct block **link = &cache.blocks; *link && best_gap > 0; link = &(*link)->next) {
        const size_t gap = MAX((*link)->asked, bytes) - MIN((*link)->asked, bytes);
        if (gap < best_gap && (*link)->sparse == sparse) {
            best = link;
            best_gap = gap;
        }
    }
    struct block *block = best ? *best : NULL;
    if (block) {
        *best = block->next;
        cache.bytes -= block->mapped;
    }
    pthread_mutex_unlock(&cache.lock);
    return block;
}

static struct block *map_block(size_t bytes, bool sparse)
{
    const size_t size = mapping_size(bytes);
    struct block *cached = take_cached(bytes, sparse);
    /* An encoder's output can take the pages of the source image, which is freed by then. */
    if (!cached && sparse)
        cached = take_cached(bytes, false);
    if (cached && cached->mapped == size && cached->sparse == sparse)
        return cached;
    struct block *block =
        cached ? mapping_resize(cached, cached->mapped, size) : mapping_create(size);
    if (!block) {
        if (cached)
            mapping_destroy(cached, cached->mapped);
        return NULL;
    }
    mapping_prefer_huge(block, size, !sparse);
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
    if (block->mapped)
        set_used(block, bytes);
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

static struct block *resize(struct block *block, size_t bytes)
{
    block = mapping_resize(block, block->mapped, mapping_size(bytes));
    if (block) {
        block->mapped = mapping_size(bytes);
        set_used(block, bytes);
    }
    return block;
}

void *memory_grow(void *start, size_t bytes)
{
    struct block *block = (struct block *)start - 1;
    if (block->mapped) {
        block = resize(block, bytes);
        return block ? block + 1 : NULL;
    }
    void *grown = memory_alloc(bytes);
    if (grown) {
        memcpy(grown, start, MIN(block->asked, bytes));
        memory_free(start);
    }
    return grown;
}

void memory_shrink(void *start, size_t bytes)
{
    struct block *block = (struct block *)start - 1;
    if (mapping_size(bytes) < block->mapped)
        resize(block, bytes);
}

void *memory_fit(void *start, size_t bytes)
{
    const struct block *block = (struct block *)start - 1;
    const bool worth_copying = block->mapped && block->sparse && bytes <= LARGEST_COPIED;
    void *copy = worth_copying ? memory_alloc(bytes) : NULL;
    if (!copy) {
        memory_shrink(start, bytes);
        return start;
    }
    memcpy(copy, start, bytes);
    memory_free(start);
    return copy;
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

    set_used(block, 0);
    block->freed_at = clock_now();
    pthread_mutex_lock(&cache.lock);
    block->next = cache.blocks;
    cache.blocks = block;
    cache.bytes += block->mapped;
    cache.freed_lately = true;
    pthread_cond_signal(&cache.filled);
    unlock_and_evict(0);
}
