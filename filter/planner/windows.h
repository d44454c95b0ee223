/* Chooses the rectangles that a step with regions computes, so that it costs about their area. */
#pragma once

#include "filter/plan/plan.h"

enum { MAX_WINDOWS = 256 };

/* No two overlap. */
struct windows {
    struct rect rects[MAX_WINDOWS];
    int count;
};

/* Windows for `pass` that cover the bounds of one or more regions. */
void windows_cover(struct windows *windows, const struct pass *pass, const struct region *regions,
                   int region_count);

/* Adds windows for `pass` that cover all that `reader` reads of it, in its own windows: as its
 * source, or else as its second source or its mask. */
void windows_feed(struct windows *windows, const struct pass *pass, const struct pass *reader,
                  bool as_source);
