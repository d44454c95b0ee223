/* A job's files as the body of a reply: one as it is, or several as a multipart form or a ZIP. It
 * holds the files without copying them. Any thread may make a parcel, and any other free it. */
#pragma once

#include <microhttpd.h>

#include "engine/engine.h"

enum { PARCEL_WRAPPING_BYTES = 512 }; /* For each file. */

struct parcel {
    char media_type[80];
    const char *extension; /* For a name to save it under; NULL for a form. */
    size_t size;
    struct MHD_IoVec pieces[2 * PLAN_MAX_RESULTS + 1];
    unsigned piece_count;

    struct buffer files[PLAN_MAX_RESULTS];
    int file_count;
    uint8_t wrapping[]; /* The other pieces' bytes. */
};

/* Takes over the result's files, and frees them if it fails: for want of memory, or with
 * ERROR_IMAGE_TOO_LARGE for more than a ZIP holds. A ZIP takes time, for its checksums. */
struct parcel *parcel_make(const struct job_result *result, bool wants_zip, struct error *error);

/* Copies the body from `offset` on, until it or `room` ends. Returns the number of bytes. */
size_t parcel_read(const struct parcel *parcel, size_t offset, uint8_t *out, size_t room);

/* Frees the files too, and releases their bytes of the budget. Accepts NULL. */
void parcel_free(void *parcel);
