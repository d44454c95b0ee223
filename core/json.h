/* Parses JSON with cJSON, for specs, settings and kernel files. Any thread. */
#pragma once

#include <cjson/cJSON.h>

#include "core/host_arena.h"

/* Parses one JSON value with nothing after it. A UTF-8 byte-order mark is skipped. Bad text is
 * ERROR_BAD_SPEC, whose detail gives the line, the column and the likely cause.
 *
 * The caller frees the tree with cJSON_Delete(). It is not charged to the memory budget, so this is
 * not for text that a request sent. */
cJSON *json_parse(struct bytes text, struct error *error);

/* The same, but the tree is in `arena`, and it can also fail as host_arena_alloc() does, or with
 * ERROR_STOPPED. Never pass any part of this tree to a cJSON function that frees. */
cJSON *json_parse_in(struct host_arena *arena, struct bytes text, struct error *error);

/* `text` past its UTF-8 byte-order mark, if it has one. */
struct bytes json_without_bom(struct bytes text);

/* Adds `item` to an object or, with a NULL name, to an array, which then owns it. Returns `item`.
 * If either node is NULL, it frees the item, sets `*failed` and returns NULL. So code that builds a
 * tree need check for lack of memory only once, at the end. */
cJSON *json_add(cJSON *parent, const char *name, cJSON *item, bool *failed);
