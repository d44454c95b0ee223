/* The tables of the sRGB curve that `struct levels` describes. Any thread. */
#pragma once

#include "filter/plan/plan.h"

enum { FROM_LINEAR_COUNT = FROM_LINEAR_STEPS + 2 };

struct srgb_curve {
    const float *to_linear;   /* One for each level. */
    const float *from_linear; /* FROM_LINEAR_COUNT of them. */
};

/* Computed at the first use, which takes milliseconds at 16 bits, and then kept for good. */
struct srgb_curve srgb_curve(int depth);
