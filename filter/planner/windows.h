/* Chooses the rectangles that a step with regions computes, so that it costs about their area. */
#pragma once

#include "filter/planner/planner.h"

/* No two overlap. */
struct windows {
    struct rect rects[COVERAGE_MAX_REGIONS];
    int count;
};

/* Windows for `pass` that cover the bounds of one or more regions. */
void windows_cover(struct windows *windows, const struct pass *pass, const struct region *regions,
                   int region_count);

/* Windows for `pass` that cover all that `reader` reads through its footprint, in its windows. */
void windows_feed(struct windows *windows, const struct pass *pass, const struct pass *reader);
