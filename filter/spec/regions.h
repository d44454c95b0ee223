/* The keys that confine a step to parts of the image. */
#pragma once

#include "filter/planner/planner.h"
#include "filter/spec/key.h"

enum { REGIONS_LIST, REGIONS_UNITS, REGIONS_INVERT, REGIONS_KEY_COUNT };

/* The functions take the values of these keys, in this order. */
extern const struct key_list regions_keys;

/* What can be checked without the image. */
bool regions_check(const struct value *values, struct error *error);

/* Places the regions on an image. A step without the key covers everything: no region, inverted. */
bool regions_place(const struct value *values, struct shape shape, struct coverage *coverage,
                   struct error *error);
