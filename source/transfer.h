/* One HTTP request for a source's file, and the verdict on its answer. */
#pragma once

#include "source/libcurl.h"
#include "source/source.h"

enum transfer_method { TRANSFER_HEAD, TRANSFER_GET };

/* As look() and read() of `struct source`. The calling thread must have `handle` to itself. */
bool transfer_run(CURL *handle, enum transfer_method method, const char *url,
                  struct source_read *read, struct error *error);
