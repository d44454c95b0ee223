/* The part of the OpenAPI document that says what a request may hold, in the shapes that client
 * generators read well. tests/http/test_typescript.py tries it with one of them. */
#pragma once

#include "filter/spec/spec.h"
#include "server/pages/openapi_document.h"

/* Fits every key at or below `node`, from schema_definitions(), to this server's formats and to
 * client generators. */
void openapi_adapt_keys(struct document *document, cJSON *node);

/* Adds the query and the bodies. The document must already have the specs' schemas. */
void openapi_add_request(struct document *document, cJSON *operation, enum spec_kind job);

/* Adds the query of an image's URL to its operation. */
void openapi_add_image_query(struct document *document, cJSON *operation);
