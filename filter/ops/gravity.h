/* The key `gravity`, which places one rectangle in another. */
#pragma once

#include "filter/ops/key.h"
#include "filter/planner/found.h"

#define GRAVITY_SIDES \
    "center", "north", "south", "east", "west", "northeast", "northwest", "southeast", "southwest"
enum { GRAVITY_FACES = 9 }; /* For a key whose choices go on with "faces". */

#define GRAVITY_KEY(key_help, ...)                                                  \
    {                                                                               \
        "gravity", .type = KEY_CHOICE, .choices = CHOICES(__VA_ARGS__),             \
                   .synonyms = (const struct synonym[]){{"centre", "center"}, {0}}, \
                   .help = (key_help)                                               \
    }

/* How much of the `spare` room on an axis comes before the inner rectangle. In the middle, an odd
 * spare pixel goes on the right or below. */
static inline int64_t gravity_offset(const struct value *gravity, enum axis axis, int64_t spare)
{
    static const int halves[][2] = {{1, 1}, {1, 0}, {1, 2}, {2, 1}, {0, 1},
                                    {2, 0}, {0, 0}, {2, 2}, {0, 2}, [GRAVITY_FACES] = {1, 1}};
    return spare * halves[gravity->choice][axis] / 2;
}

/* For the current picture, scaled to `scaled` pixels on this axis: where the `kept` ones start that
 * hold the most of planner->found's heads. With none, they are in the middle. */
int64_t gravity_offset_for_faces(const struct planner *planner, enum axis axis, int64_t scaled,
                                 int64_t kept);
