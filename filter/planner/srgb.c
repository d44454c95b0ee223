#include "filter/planner/srgb.h"

#include <math.h>
#include <pthread.h>

static float to_linear_8[1 << 8], from_linear_8[FROM_LINEAR_COUNT];
static float to_linear_16[1 << 16], from_linear_16[FROM_LINEAR_COUNT];

static double light_of(double level)
{
    return level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4);
}

static double level_of(double light)
{
    return light <= 0.0031308 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

static void fill(float *to_linear, float *from_linear, int depth)
{
    const int top = (1 << depth) - 1;
    const double unit = 1 << (24 - depth);
    for (int level = 0; level <= top; level++)
        to_linear[level] = (float)(rint(light_of((double)level / top) * top * unit) / unit);
    for (int k = 0; k < FROM_LINEAR_COUNT; k++) {
        const double root = (double)k / FROM_LINEAR_STEPS;
        from_linear[k] = (float)(level_of(root * root) * top);
    }
}

static void fill_8(void)
{
    fill(to_linear_8, from_linear_8, 8);
}

static void fill_16(void)
{
    fill(to_linear_16, from_linear_16, 16);
}

struct srgb_curve srgb_curve(int depth)
{
    static pthread_once_t once_8 = PTHREAD_ONCE_INIT, once_16 = PTHREAD_ONCE_INIT;
    if (depth == 8) {
        pthread_once(&once_8, fill_8);
        return (struct srgb_curve){to_linear_8, from_linear_8};
    }
    pthread_once(&once_16, fill_16);
    return (struct srgb_curve){to_linear_16, from_linear_16};
}
