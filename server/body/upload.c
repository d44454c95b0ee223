#include "server/body/upload.h"

#include <string.h>

/* A client must send a share of what it makes us hold. A small body is copied to a larger block in
 * a few steps that end exactly at its size, so that like requests reuse each other's blocks. A
 * large one grows in place, a quarter at a time. */
#define SMALLEST_STEP (32 * KIB)
#define LARGEST_COPIED (4 * MIB)
enum { GROWTH_IF_ANNOUNCED = 8, GROWTH_IF_CHUNKED = 4 };

size_t upload_limit(size_t max_body)
{
    /* Leaves room for the old block beside the new one, and for the query. */
    return MIN(max_body, memory_limit() / 4 * 3);
}

bool upload_check_size(const struct upload *upload, size_t size, struct error *error)
{
    return size <= upload->limit ||
           fail(error, ERROR_BODY_TOO_LARGE,
                "the body is over this server's limit of %zu bytes; send a smaller file",
                upload->limit);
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
    const size_t final = announced ? upload->announced : upload->limit;
    if (needed > LARGEST_COPIED)
        return MIN(final, needed + needed / 4);
    const size_t growth = announced ? GROWTH_IF_ANNOUNCED : GROWTH_IF_CHUNKED;
    size_t step = MIN(final, LARGEST_COPIED);
    while (step / growth >= MAX(needed, SMALLEST_STEP))
        step /= growth;
    return step;
}

static bool grow(struct upload *upload, size_t needed, struct error *error)
{
    const size_t step = next_step(upload, needed), size = upload->bytes.size;
    const bool in_place = upload->reserved >= LARGEST_COPIED;
    const size_t extra = in_place ? step - upload->reserved : step;
    if (!memory_reserve(extra))
        return fail_budget_full(error);
    uint8_t *grown = in_place ? memory_grow(upload->bytes.data, step) : memory_alloc(step);
    if (!grown) {
        memory_release(extra);
        return fail_out_of_memory(error);
    }
    if (!in_place && size) {
        memcpy(grown, upload->bytes.data, size);
        upload_free(upload);
    }
    upload->bytes = (struct buffer){grown, size};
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
