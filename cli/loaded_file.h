/* Reads a file, a pipe or standard input ("-") into memory that is reserved in the budget. Any
 * thread. An error's detail is meant to follow the file's name. */
#pragma once

#include "core/memory.h"

struct loaded_file {
    struct bytes bytes;
    size_t reserved;
};

/* Fails for an empty file, with ERROR_BODY_TOO_LARGE beyond `limit` or the whole budget, and with
 * ERROR_OVERLOADED if the budget is too full just now. A failure leaves nothing to free. */
bool file_load(struct loaded_file *file, const char *path, size_t limit, struct error *error);

/* Likewise, but only enough of its start to tell its format. */
bool file_load_start(struct loaded_file *file, const char *path, struct error *error);

/* Accepts a zeroed or freed one. */
void loaded_file_free(struct loaded_file *file);

/* Says why, by an errno value, a file or a folder cannot be read. Returns false. */
bool fail_unreadable(int number, struct error *error);
