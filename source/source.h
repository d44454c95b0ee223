/* A place that holds pictures: a folder, a web server or an S3 bucket.
 *
 * Any number of threads may read one source at once. No error quotes its place or a credential. */
#pragma once

#include "core/work.h"
#include "source/path.h"

/* Text that changes whenever a file does. Empty if the source has none for it. */
struct file_version {
    char text[160];
};

/* One reading of one file, which blocks its thread. */
struct source_read {
    const struct source_path *path;
    struct work *work; /* Asked at least once a second whether to go on. */
    double deadline;   /* A clock_now() value. */

    /* Called before the first bytes, if the source states a size. That may prove false. */
    bool (*expect)(struct source_read *read, size_t size, struct error *error);
    /* Gives the place for the file's next `size` bytes, or NULL to end the reading. */
    uint8_t *(*extend)(struct source_read *read, size_t size, struct error *error);

    struct file_version version; /* Set on success. */
};

/* Each kind of source has this as its first member. The first two functions fail with
 * ERROR_NOT_FOUND, ERROR_SOURCE_UNAVAILABLE or ERROR_STOPPED, or as a callback did. */
struct source {
    /* Finds only the version. Where that stays empty, the file may not exist. */
    bool (*look)(struct source *source, struct source_read *read, struct error *error);
    bool (*read)(struct source *source, struct source_read *read, struct error *error);
    void (*close)(struct source *source);
    bool is_remote;
};

/* The most descriptors that one reading has open, or leaves open for the next. */
enum { SOURCE_READ_DESCRIPTORS = 5 };

/* `place` is a folder, an http:// or https:// URL, or s3://BUCKET/PREFIX. It connects to nothing.
 * Only the main thread may call it, before others start. A bad place is ERROR_BAD_SPEC. */
struct source *source_open(const char *place, struct error *error);

bool fail_no_such_file(struct error *error);
bool fail_source_too_slow(struct error *error);
