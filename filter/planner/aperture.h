/* The shape of a disk blur, and the pass for one that varies or has highlights. */
#pragma once

#include "filter/planner/planner.h"

enum { APERTURE_MAX_BLADES = 12 };

struct aperture {
    int radius;
    int blades; /* 0 for a circle. */
    double normals[APERTURE_MAX_BLADES]
                  [2];    /* Of its sides, as seen from the pixel that gathers the light. */
    double side_distance; /* From the centre, as a share of the radius. */
};

/* A point of light becomes a shape with a corner at `angle` degrees, anticlockwise from the right.
 */
struct aperture aperture_of(int radius, int blades, double angle);

/* Whether the mean includes the source pixel at this offset. */
bool aperture_holds(const struct aperture *aperture, int dx, int dy);

/* The radius, which is at least 1, follows planner->strength if there is one. White is brightened
 * 1 + `highlights` times. Failures are the planner's. */
bool aperture_lower(struct planner *planner, struct aperture aperture, double highlights,
                    enum border border, const struct levels *levels, struct error *error);
