/* A file's path within a source, to and from its spelling in a URL. Any thread. */
#pragma once

#include "core/error.h"

enum { LONGEST_SOURCE_PATH = 1024 }; /* As for S3's keys. */

/* Names with single slashes between them. None starts with a dot or holds a control character. */
struct source_path {
    char text[LONGEST_SOURCE_PATH + 1];
};

/* Decodes the percent escapes of `spelling`, in which '+' is itself. Fails with ERROR_BAD_REQUEST
 * for a path that could lead outside a source, even at an origin that decodes it again. */
bool source_path_read(struct source_path *path, struct bytes spelling, struct error *error);

/* `start` and then `path`, in which all is escaped but slashes and RFC 3986's unreserved
 * characters, as S3's signature requires. The caller frees it. NULL without memory. */
char *source_path_url(const char *start, const char *path);
