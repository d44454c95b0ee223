/* The keys that confine a step to parts of the image. Any thread. Failures are ERROR_BAD_SPEC. */
#pragma once

#include "filter/ops/key.h"
#include "filter/planner/coverage.h"
#include "filter/planner/found.h"

enum {
    REGIONS_LIST,
    REGIONS_UNITS,
    REGIONS_INVERT,
    REGIONS_MASK,
    REGIONS_FOCUS,
    REGIONS_FIND,
    REGIONS_CONFIDENCE,
    REGIONS_MIN_FACE,
    REGIONS_KEY_COUNT
};

/* The functions take the values of these keys, in this order. */
extern const struct key_list regions_keys;

/* Whether the caller has said where, in pixels or by a picture. */
static inline bool regions_are_drawn(const struct value *values)
{
    return values[REGIONS_LIST].given || values[REGIONS_MASK].given;
}

static inline bool regions_given(const struct value *values)
{
    return regions_are_drawn(values) || values[REGIONS_FIND].given;
}

static inline bool regions_find(const struct value *values, enum find_target target)
{
    return values[REGIONS_FIND].given && values[REGIONS_FIND].choice == (int)target;
}

/* Whether the step has only an empty list of regions, and so covers nothing in any frame. */
static inline bool regions_are_none(const struct value *values)
{
    return values[REGIONS_LIST].given && values[REGIONS_LIST].records.count == 0 &&
           !values[REGIONS_MASK].given && !values[REGIONS_FIND].given &&
           !values[REGIONS_INVERT].flag;
}

/* Checks all that can be checked without the image. */
bool regions_check(const struct value *values, struct error *error);

/* The index of the first region that is a ramp, or -1. */
int regions_first_ramp(const struct value *values);

/* Whether any region's `frames` go past the first, so that the file's must be counted. */
bool regions_name_later_frames(const struct value *values);

/* The frames or pages that a plan is right for. */
struct frame_range {
    size_t first, last;
    size_t file_frames; /* 0 if the file has several that blurd cannot count. */
};

/* Fills `coverage` for the planner's current picture in the first of `frames`, and ends those
 * before any that has other regions. It adds planner->found. A step with no `regions`, `mask` or
 * `find` covers everything. Can also fail as the planner does. */
bool regions_place(const struct value *values, bool doubles_mask, struct frame_range *frames,
                   struct planner *planner, struct coverage_draft *coverage, struct error *error);
