/* Reads the small text files that settings name. */
#pragma once

#include "core/error.h"

/* The file as UTF-8 with no byte-order mark, converted if one marks it as UTF-16. The caller frees
 * it. An error's detail does not name the file. */
char *text_file_read(const char *path, struct error *error);
