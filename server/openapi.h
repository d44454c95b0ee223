/* The OpenAPI 3.1 document. Paths, errors and specs come from the tables that serve and check
 * requests; the parts that no table holds are in openapi_base.json. Any thread. */
#pragma once

#include <cjson/cJSON.h>

#include "server/service.h"

/* For the caller to free; NULL without memory. */
cJSON *openapi_document(const struct service *service);
