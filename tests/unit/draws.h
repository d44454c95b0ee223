/* Random choices that the makers of specs share. */
#pragma once

#include <math.h>

#include "tests/unit/support.h"

static inline bool one_in(int count)
{
    return random_between(1, count) == 1;
}

/* As many draws from 1 to 10 as from 100 to 1000. */
static inline double random_magnitude(double low, double high)
{
    return low * pow(high / low, random_fraction());
}

static inline const char *random_border_name(void)
{
    static const char *const names[] = {"clamp", "reflect", "mirror", "wrap", "zero"};
    return names[random_between(0, 4)];
}
