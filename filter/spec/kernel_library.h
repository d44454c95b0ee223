/* Named kernels: a JSON object that maps each name to the convolve keys that it stands for.
 *
 * One thread fills a library at start; after that any thread may read it. It is not charged to the
 * memory budget. */
#pragma once

#include "core/error.h"

struct cJSON;
struct kernel_library;

struct kernel_library *kernel_library_create(void);          /* Empty; NULL without memory. */
void kernel_library_destroy(struct kernel_library *library); /* Accepts NULL. */

/* Checks every entry as a convolve step, then adds them all, replacing those of the same name. A
 * bad entry is ERROR_BAD_SPEC, and nothing is added. `json` is not kept. */
bool kernel_library_add(struct kernel_library *library, struct bytes json, struct error *error);

/* All entries, as text or as an object. The library owns both, until it changes. */
const char *kernel_library_json(const struct kernel_library *library);
const struct cJSON *kernel_library_entries(const struct kernel_library *library);
