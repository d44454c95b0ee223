/* What the rest of filter/ may ask of a kernel library. */
#pragma once

#include <cjson/cJSON.h>

#include "filter/spec/kernel_library.h"

/* The keys that a name stands for. `library` may be NULL, and then knows no name. */
const cJSON *kernel_library_find(const struct kernel_library *library, const char *name,
                                 struct error *error);

/* The object of all entries. */
const cJSON *kernel_library_entries(const struct kernel_library *library);
