/* Names a result after its upload. Any thread. */
#pragma once

#include "core/base.h"

enum { LONGEST_STEM = 200 };

/* A file's name without its folders and extension: printable UTF-8, or empty. */
struct stem {
    char text[LONGEST_STEM + 1];
};

/* `name` is any bytes, as a multipart part gives them. */
struct stem stem_of(struct bytes name);

struct disposition {
    char text[4 * LONGEST_STEM + 80];
};

/* The value of a Content-Disposition header (RFC 6266). `extension` is a few ASCII letters. */
struct disposition disposition_inline(const struct stem *stem, const char *extension);
