/* The keys that confine a step to parts of the image. Any thread. Failures are ERROR_BAD_SPEC. */
#pragma once

#include "filter/planner/planner.h"
#include "filter/spec/key.h"

enum { REGIONS_LIST, REGIONS_UNITS, REGIONS_INVERT, REGIONS_KEY_COUNT };

/* The functions take the values of these keys, in this order. */
extern const struct key_list regions_keys;

/* Checks all that can be checked without the image. */
bool regions_check(const struct value *values, struct error *error);

/* Fills `coverage` with the regions in pixels of an image of this shape. A step without `regions`
 * covers everything, which is written as an empty list, inverted. */
bool regions_place(const struct value *values, struct shape shape, struct coverage *coverage,
                   struct error *error);
