/* Reads the values that need no other key to describe them: numbers, booleans, choices, colours,
 * pairs and points. Any thread. A bad value is ERROR_BAD_SPEC, and names its key. */
#pragma once

#include "filter/ops/key.h"

/* The value of a key that was left out. */
struct value value_default(const struct key *key);

/* A list or an object may arrive as a string: JSON, or items between commas. If `json` is such a
 * string for this key, returns what it stands for, which `arena` owns. Otherwise returns `json`. */
const cJSON *value_unquote(const struct key *key, const cJSON *json, struct host_arena *arena,
                           struct error *error);

/* For KEY_BOX and KEY_POINTS. Can also fail as host_arena_alloc() does. */
bool value_read_points(const struct key *key, const cJSON *json, struct value *value,
                       struct host_arena *arena, struct error *error);

/* For the key types from KEY_NUMBER to KEY_INTEGER_PAIR, and KEY_NAME. */
bool value_read_simple(const struct key *key, const cJSON *json, struct value *value,
                       struct error *error);

/* False unless `json` is a number, or a string that spells one, within the range of a float. */
bool json_to_number(const cJSON *json, double *number);

/* Call it for each item of a list. At item 0, and now and then after that, it asks the arena's work
 * whether to go on, and fails with ERROR_STOPPED if not. */
bool value_continue(const struct host_arena *arena, size_t item, struct error *error);
