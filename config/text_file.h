/* Reads the small files that settings name. Any thread. */
#pragma once

#include "core/error.h"

/* The file's text, without any byte-order mark. A file that is marked as UTF-16 is converted to
 * UTF-8; any other is returned as it is. The caller frees the text. A file that cannot be read, or
 * that holds a NUL, is ERROR_BAD_SPEC, whose detail is meant to follow the file's name. */
char *text_file_read(const char *path, struct error *error);

/* The two halves of that, which fail in the same way. The caller frees what each returns. */
char *small_file_read(const char *path, size_t *size, struct error *error);
char *text_file_decode(struct bytes file, struct error *error);
