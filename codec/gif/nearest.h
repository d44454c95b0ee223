/* Finds which of up to 256 colours looks most like another. Any thread. */
#pragma once

#include "codec/colour_set.h"

/* What a squared difference in red, green and blue counts for. The eye is keenest on green. */
enum { RED_WEIGHT = 9, GREEN_WEIGHT = 16, BLUE_WEIGHT = 4 };
enum { ALL_WEIGHTS = RED_WEIGHT + GREEN_WEIGHT + BLUE_WEIGHT };

/* The colours in order of brightness, so that a search can start near its goal and stop early. */
struct nearest {
    int count;
    struct nearest_entry {
        int16_t levels[3], brightness, number;
    } entries[COLOUR_SET_MAX];
    uint8_t starts[256]; /* An entry near each level of brightness. */
};

struct match {
    int number;   /* In the array that nearest_prepare() was given. */
    int distance; /* The weighted sum of squared differences. */
};

void nearest_prepare(struct nearest *nearest, const uint32_t *colours, int count);

/* With no colours, the distance is greater than any real one. */
struct match nearest_find(const struct nearest *nearest, uint32_t colour);
