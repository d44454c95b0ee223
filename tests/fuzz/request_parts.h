/* What the fuzz targets for a request's parsers share. */
#pragma once

#include "core/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy with no spare byte, so that the sanitizer sees any overrun. The caller frees it. */
struct buffer exact_copy(struct bytes bytes);

/* Reads a request as the server would, and aborts if a result lies outside the body. */
void fuzz_request(struct bytes query, struct bytes content_type, struct bytes body);
