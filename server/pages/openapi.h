/* The OpenAPI 3.1 document. Paths, errors and specs come from the tables that serve and check
 * requests; the parts that no table holds are in openapi_base.json. Any thread. */
#pragma once

#include "server/service.h"

/* Built at the first call, which takes 2 ms, and kept until exit, so every call must pass the same
 * service, and that must have started: only then are its formats known. The caller does not free
 * it. NULL without memory. */
const char *openapi_json(const struct service *service);
