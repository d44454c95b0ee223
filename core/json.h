/* Reads JSON as people really save it, for specs, settings and kernel files. Any thread. */
#pragma once

#include <cjson/cJSON.h>

#include "core/error.h"

/* One JSON value with nothing after it; the caller frees it with cJSON_Delete(). A UTF-8 BOM is
 * passed over. A failure is ERROR_BAD_SPEC, and its detail gives the line, the column and the
 * likely cause (single quotes, a trailing comma, a comment, UTF-16). */
cJSON *json_parse(struct bytes text, struct error *error);

/* `text` past its UTF-8 BOM, if it has one. */
struct bytes json_without_bom(struct bytes text);

/* Adds `item` to an object or, with a NULL name, to an array, and returns it. If either node is
 * NULL it frees the item and sets `*failed`, so that running out of memory is checked once, at the
 * end. */
cJSON *json_add(cJSON *parent, const char *name, cJSON *item, bool *failed);
