/* The two curves and their constants are BT.2100's. */
#include "codec/colour/tone_map.h"

#include <math.h>

#define DIFFUSE_WHITE_NITS 203.0
#define KNEE 0.5

/* Above the knee this is Reinhard's x / (1 + x), scaled to join on with the same slope. So 20,
 * 100, 203, 400 and 1000 nits become the sRGB levels 88, 186, 225, 240 and 249. */
double tone_map_light(double light)
{
    const double excess = (light - KNEE) / (1 - KNEE);
    return light <= KNEE ? light : KNEE + (1 - KNEE) * excess / (1 + excess);
}

double tone_map_pq(double level)
{
    const double m1 = 2610.0 / 16384, m2 = 2523.0 / 32;
    const double c1 = 107.0 / 128, c2 = 2413.0 / 128, c3 = 2392.0 / 128;
    const double root = pow(level, 1 / m2);
    return tone_map_light(10000 / DIFFUSE_WHITE_NITS *
                          pow(fmax(root - c1, 0) / (c2 - c3 * root), 1 / m1));
}

/* As the reference screen of 1000 nits shows it. That screen's gamma of 1.2 is defined on
 * luminance; applying it to each channel is exact for greys, and a little stronger in colour. */
double tone_map_hlg(double level)
{
    const double a = 0.17883277, b = 0.28466892, c = 0.55991073;
    const double scene = level <= 0.5 ? level * level / 3 : (exp((level - c) / a) + b) / 12;
    return tone_map_light(1000 / DIFFUSE_WHITE_NITS * pow(scene, 1.2));
}
