/* Bytes from a client, charged to the memory budget as they arrive. One thread at a time. */
#pragma once

#include "core/error.h"
#include "core/memory.h"

/* Zero it and set the first two members. */
struct upload {
    size_t limit;     /* More than this is ERROR_BODY_TOO_LARGE. */
    size_t announced; /* The final size if that is known, else 0. */
    struct buffer bytes;
    size_t reserved; /* Also the block's size. */
};

/* `max_body`, or less where the budget could never hold such a body. */
size_t upload_limit(size_t max_body);

bool upload_check_size(const struct upload *upload, size_t size, struct error *error);

/* Fails if the announced size is over the limit, or over what the budget has free just now. */
bool upload_check(const struct upload *upload, struct error *error);

/* A full budget is ERROR_OVERLOADED. What had arrived stays until upload_free(). */
bool upload_append(struct upload *upload, struct bytes piece, struct error *error);

/* Gives back the room that was never filled. */
void upload_finish(struct upload *upload);

/* May be called again. */
void upload_free(struct upload *upload);
