/* Named kernels: a JSON object of name -> the convolve keys that it stands for.
 *
 * Filled on one thread at start; after that any thread may read it. */
#pragma once

#include "core/error.h"

struct kernel_library;

struct kernel_library *kernel_library_create(void); /* Empty; NULL without memory. */
void kernel_library_destroy(struct kernel_library *library);

/* Checks every entry as a request would, then adds them, replacing those of the same name. */
bool kernel_library_add(struct kernel_library *library, struct bytes json, struct error *error);

/* All entries as JSON, valid until the library changes. */
const char *kernel_library_json(const struct kernel_library *library);
