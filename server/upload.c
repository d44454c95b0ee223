#include "server/upload.h"

#include <string.h>

#define SMALLEST_STEP (32 * KIB)

/* A block grows in a few steps that end exactly at the final size. So a client must send a share of
 * what it makes us hold, little is copied, and like requests reuse each other's blocks. */
enum { GROWTH_IF_ANNOUNCED = 8, GROWTH_IF_CHUNKED = 4 };

size_t upload_limit(size_t max_body)
{
    /* The last step holds the old block and the new one at once. */
    return MIN(max_body, memory_limit() / (GROWTH_IF_CHUNKED + 1) * GROWTH_IF_CHUNKED);
}

bool upload_check_size(const struct upload *upload, size_t size, struct error *error)
{
    return size <= upload->limit ||
           fail(error, ERROR_BODY_TOO_LARGE,
                "the body is over this server's limit of %zu bytes; send a smaller file",
                upload->limit);
}

static bool fail_budget_full(struct error *error)
{
    return fail(error, ERROR_OVERLOADED, "the server's memory is all in use; try again shortly");
}

bool upload_check(const struct upload *upload, struct error *error)
{
    if (!upload_check_size(upload, upload->announced, error))
        return false;
    return memory_reserved() + upload->announced <= memory_limit() || fail_budget_full(error);
}

static size_t next_step(const struct upload *upload, size_t needed)
{
    const bool announced = upload->announced >= needed;
    const size_t growth = announced ? GROWTH_IF_ANNOUNCED : GROWTH_IF_CHUNKED;
    size_t step = announced ? upload->announced : upload->limit;
    while (step / growth >= MAX(needed, SMALLEST_STEP))
        step /= growth;
    return step;
}

static bool grow(struct upload *upload, size_t needed, struct error *error)
{
    const size_t step = next_step(upload, needed);
    if (!memory_reserve(step))
        return fail_budget_full(error);
    const struct buffer grown = {memory_alloc(step), upload->bytes.size};
    if (!grown.data) {
        memory_release(step);
        return fail_out_of_memory(error);
    }
    if (grown.size)
        memcpy(grown.data, upload->bytes.data, grown.size);
    upload_free(upload);
    upload->bytes = grown;
    upload->reserved = step;
    return true;
}

bool upload_append(struct upload *upload, struct bytes piece, struct error *error)
{
    if (piece.size == 0)
        return true;
    const size_t needed = upload->bytes.size + piece.size;
    if (!upload_check_size(upload, needed, error))
        return false;
    if (needed > upload->reserved && !grow(upload, needed, error))
        return false;
    memcpy(upload->bytes.data + upload->bytes.size, piece.data, piece.size);
    upload->bytes.size = needed;
    return true;
}

void upload_finish(struct upload *upload)
{
    if (upload->reserved == upload->bytes.size)
        return;
    memory_shrink(upload->bytes.data, upload->bytes.size);
    memory_release(upload->reserved - upload->bytes.size);
    upload->reserved = upload->bytes.size;
}

void upload_free(struct upload *upload)
{
    if (!upload->reserved)
        return;
    /* Released first, so that the block has room in the budget to be kept for reuse. */
    memory_release(upload->reserved);
    memory_free(upload->bytes.data);
    upload->bytes = (struct buffer){0};
    upload->reserved = 0;
}
