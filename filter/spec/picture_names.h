/* Finds the keys that take a picture in a spec that has not been parsed. Any thread. */
#pragma once

#include <cjson/cJSON.h>

#include "core/base.h"

/* Whether `member` is such a key, and holds text. */
bool member_names_picture(const cJSON *member);

/* Whether such a key, at any depth under `node`, holds `name`. */
bool picture_is_named(const cJSON *node, struct bytes name);
