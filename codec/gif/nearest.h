/* Finds which of up to 256 colours looks most like another. Any thread. */
#pragma once

#include "codec/colour_set.h"

/* What a difference in red, green and blue is multiplied by, and so what its square counts for. The
 * eye is keenest on green. */
enum { RED_SCALE = 3, GREEN_SCALE = 4, BLUE_SCALE = 2 };
enum {
    RED_WEIGHT = RED_SCALE * RED_SCALE,
    GREEN_WEIGHT = GREEN_SCALE * GREEN_SCALE,
    BLUE_WEIGHT = BLUE_SCALE * BLUE_SCALE,
    ALL_WEIGHTS = RED_WEIGHT + GREEN_WEIGHT + BLUE_WEIGHT,
};

/* The colours in order of brightness, so that a search can start near its goal and stop early. The
 * last is repeated to the end of each array. */
struct nearest {
    int count;
    int16_t reds[COLOUR_SET_MAX], greens[COLOUR_SET_MAX], blues[COLOUR_SET_MAX]; /* Scaled. */
    int brightnesses[COLOUR_SET_MAX], numbers[COLOUR_SET_MAX];
    uint8_t starts[256]; /* For each level of brightness, where a search begins. */
};

struct match {
    int number;   /* In the array that nearest_prepare() was given. */
    int distance; /* The weighted sum of squared differences. */
};

void nearest_prepare(struct nearest *nearest, const uint32_t *colours, int count);

/* With no colours, the distance is greater than any real one. */
struct match nearest_find(const struct nearest *nearest, uint32_t colour);
