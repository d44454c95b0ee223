/* What spec.c may ask of the keys that spec_keys.c gathers. */
#pragma once

#include <cjson/cJSON.h>

#include "filter/spec/spec.h"

/* Every key as it came, repeats included. The value of a text key is a string. */
const cJSON *spec_keys_object(const struct spec_keys *keys);
