/* The pass that resizes the planner's current picture. Failures are the planner's. */
#pragma once

#include "filter/planner/lanczos.h"

/* The side that goes with `wanted`, where `other` went with `had`: rounded half up, at least 1. */
static inline int64_t side_in_proportion(int64_t wanted, int64_t had, int64_t other)
{
    const int64_t rounded = (2 * wanted * other + had) / (2 * had);
    return MAX(rounded, 1);
}

/* Scales to `scaled`, and keeps `kept` pixels from `offset` on. Each is indexed by the axis. */
struct resizing {
    int64_t scaled[2], kept[2], offset[2];
    bool linear;
};

/* An axis of the current picture, as it was before any decoder shrank it. */
struct extent resize_extent(const struct planner *planner, enum axis axis);

bool resize_lower(struct planner *planner, const struct resizing *resizing, struct error *error);

/* Scales the whole picture, in proportion, so that one of its sides has this size. */
bool resize_lower_side(struct planner *planner, enum axis axis, int64_t size, struct error *error);
