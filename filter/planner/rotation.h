/* Turns the planner's current picture by any angle. */
#pragma once

#include "filter/planner/planner.h"

struct turning {
    double degrees; /* Clockwise. Multiples of 90 move whole pixels, and add no alpha. */
    /* Whether to keep the largest upright rectangle of the picture's proportions inside it.
     * Otherwise the canvas grows to hold it all, and its corners are transparent. */
    bool crop;
    bool linear;
};

/* Failures are the planner's. */
bool rotation_lower(struct planner *planner, struct turning turning, struct error *error);
