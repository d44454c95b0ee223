/* The key `gravity`, which places one rectangle in another. */
#pragma once

#include "filter/ops/key.h"
#include "filter/plan/plan.h"

#define GRAVITY_KEY(key_help)                                                                  \
    {                                                                                          \
        "gravity", .type = KEY_CHOICE,                                                         \
                   .choices = CHOICES("center", "north", "south", "east", "west", "northeast", \
                                      "northwest", "southeast", "southwest"),                  \
                   .synonyms = (const struct synonym[]){{"centre", "center"}, {0}},            \
                   .help = (key_help)                                                          \
    }

/* How much of the `spare` room on an axis comes before the inner rectangle. */
static inline int64_t gravity_offset(const struct value *gravity, enum axis axis, int64_t spare)
{
    static const int halves[][2] = {{1, 1}, {1, 0}, {1, 2}, {2, 1}, {0, 1},
                                    {2, 0}, {0, 0}, {2, 2}, {0, 2}};
    return spare * halves[gravity->choice][axis] / 2;
}
