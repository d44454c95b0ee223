#include "server/body/upload.h"

#include <string.h>

/* A block grows in one of two ways.
 *
 * While memory is plentiful, a small body is copied into blocks of a few fixed sizes, the last of
 * which is the announced size. Requests of a like size then reuse each other's cached blocks, which
 * is much faster than faulting in new pages. It reserves far ahead, which upload_trim() undoes if
 * the bytes do not follow.
 *
 * Otherwise the block is enlarged in place, by a quarter at most. */
#define SMALLEST_BLOCK (32 * KIB)
#define LARGEST_COPIED (4 * MIB)
enum { GROWTH_IF_ANNOUNCED = 8, GROWTH_IF_CHUNKED = 4 };

/* memory_shrink() returns nothing to the system from a smaller block, so it stays charged. */
#define SMALLEST_TRIMMED (64 * KIB)

size_t upload_limit(size_t max_body)
{
    /* The rest is for the job. */
    return MIN(max_body, memory_limit() / 4 * 3);
}

bool upload_check_size(const struct upload *upload, size_t size, struct error *error)
{
    return size <= upload->limit ||
           fail(error, ERROR_BODY_TOO_LARGE,
                "the body is over the limit of %zu bytes; send a smaller file", upload->limit);
}

static size_t largest_size(const struct upload *upload)
{
    return upload->announced ? upload->announced : upload->limit;
}

/* The smallest of the fixed sizes that holds `needed` bytes, which is at most LARGEST_COPIED. */
static size_t fixed_size_for(const struct upload *upload, size_t needed)
{
    const size_t growth = upload->announced ? GROWTH_IF_ANNOUNCED : GROWTH_IF_CHUNKED;
    size_t size = CLAMP(largest_size(upload), needed, LARGEST_COPIED);
    while (size / growth >= MAX(needed, SMALLEST_BLOCK))
        size /= growth;
    return size;
}

static void free_block(struct upload *upload)
{
    /* Released first, so that the block has room in the budget to be cached for reuse. */
    memory_release(upload->reserved);
    memory_free(upload->bytes.data);
}

static bool move_to_new_block(struct upload *upload, size_t capacity)
{
    if (memory_reserved() + capacity > memory_limit() / 2 || !memory_reserve(capacity))
        return false;
    uint8_t *block = memory_alloc(capacity);
    if (!block) {
        memory_release(capacity);
        return false;
    }
    if (upload->bytes.data) {
        memcpy(block, upload->bytes.data, upload->bytes.size);
        free_block(upload);
    }
    upload->bytes.data = block;
    upload->reserved = capacity;
    return true;
}

static bool enlarge_block(struct upload *upload, size_t capacity, struct error *error)
{
    const size_t extra = capacity - upload->reserved;
    if (!memory_reserve(extra))
        return fail_budget_full(error);
    uint8_t *block =
        upload->bytes.data ? memory_grow(upload->bytes.data, capacity) : memory_alloc(capacity);
    if (!block) {
        memory_release(extra);
        return fail_out_of_memory(error);
    }
    upload->bytes.data = block;
    upload->reserved = capacity;
    return true;
}

static bool make_room(struct upload *upload, size_t needed, struct error *error)
{
    if (needed <= upload->reserved)
        return true;
    if (!upload->trimmed && needed <= LARGEST_COPIED &&
        move_to_new_block(upload, fixed_size_for(upload, needed)))
        return true;
    /* In a tight budget it takes less ahead, but some, or every piece would move the block. */
    struct error ignored;
    for (size_t ahead = CLAMP(largest_size(upload), needed, needed + needed / 4) - needed;
         ahead > 0; ahead /= 4)
        if (enlarge_block(upload, needed + ahead, &ignored))
            return true;
    return enlarge_block(upload, needed, error);
}

uint8_t *upload_extend(struct upload *upload, size_t size, struct error *error)
{
    const size_t before = upload->bytes.size, needed = before + size;
    if (!upload_check_size(upload, needed, error) || !make_room(upload, needed, error))
        return NULL;
    upload->bytes.size = needed;
    return upload->bytes.data + before;
}

bool upload_append(struct upload *upload, struct bytes piece, struct error *error)
{
    if (piece.size == 0)
        return true;
    pthread_mutex_lock(&upload->lock);
    uint8_t *place = upload_extend(upload, piece.size, error);
    if (place)
        memcpy(place, piece.data, piece.size);
    pthread_mutex_unlock(&upload->lock);
    return place != NULL;
}

static void shrink_block(struct upload *upload, size_t capacity)
{
    if (upload->reserved <= capacity)
        return;
    memory_shrink(upload->bytes.data, capacity);
    memory_release(upload->reserved - capacity);
    upload->reserved = capacity;
}

size_t upload_trim(struct upload *upload)
{
    if (pthread_mutex_trylock(&upload->lock) == 0) {
        upload->trimmed = upload->bytes.size > 0;
        if (upload->reserved >= SMALLEST_TRIMMED)
            shrink_block(upload, upload->bytes.size);
        pthread_mutex_unlock(&upload->lock);
    }
    return upload->reserved;
}

void upload_finish(struct upload *upload)
{
    shrink_block(upload, upload->bytes.size);
}

void upload_free(struct upload *upload)
{
    pthread_mutex_lock(&upload->lock);
    if (upload->bytes.data)
        free_block(upload);
    upload->bytes = (struct buffer){0};
    upload->reserved = 0;
    pthread_mutex_unlock(&upload->lock);
}
