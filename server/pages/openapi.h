/* The OpenAPI 3.1 document. Paths, errors and specs come from the tables that serve and check
 * requests; the parts that no table holds are in openapi_base.json. Any thread. */
#pragma once

#include "server/service.h"

/* Takes 2 ms. The service must have started: only then are its formats known. The caller frees the
 * text. NULL without memory. */
char *openapi_json(const struct service *service, const struct kernel_library *kernels);
