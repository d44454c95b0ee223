/* A request's body, charged to the memory budget as it arrives.
 *
 * One thread at a time owns an upload. While that thread is calling upload_append(), another may
 * call upload_trim(). */
#pragma once

#include <pthread.h>

#include "core/error.h"
#include "core/memory.h"

/* Start from UPLOAD_EMPTY, set the first two members, and end with upload_free(). */
struct upload {
    size_t limit;     /* More than this is ERROR_BODY_TOO_LARGE. */
    size_t announced; /* The final size if that is known, else 0. */

    pthread_mutex_t lock; /* Guards changes to all below. */
    struct buffer bytes;
    _Atomic size_t reserved; /* Also the block's capacity. */
    bool trimmed;
};

#define UPLOAD_EMPTY ((struct upload){.lock = PTHREAD_MUTEX_INITIALIZER})

/* `max_body`, or less where the budget could never hold such a body. */
size_t upload_limit(size_t max_body);

/* Fails with ERROR_BODY_TOO_LARGE if `size` is over the upload's limit. */
bool upload_check_size(const struct upload *upload, size_t size, struct error *error);

/* Copies `piece` to the end, and may reserve room for more. A full budget is ERROR_OVERLOADED.
 * After a failure the upload is as it was, so the same piece can be tried again. */
bool upload_append(struct upload *upload, struct bytes piece, struct error *error);

/* The same, but it gives the place for `size` more bytes, which is not 0, for the caller to fill.
 * Only for an upload that no other thread may trim. */
uint8_t *upload_extend(struct upload *upload, size_t size, struct error *error);

/* For an upload that is taking its time: gives back the room that it has not filled, and has it
 * reserve little ahead from now on. Does nothing during an append. Returns what stays reserved. */
size_t upload_trim(struct upload *upload);

/* For a complete upload: leaves exactly its size reserved. */
void upload_finish(struct upload *upload);

/* Frees the bytes and releases their part of the budget. May be called again. */
void upload_free(struct upload *upload);
