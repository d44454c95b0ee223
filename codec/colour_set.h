/* Up to 256 colours, numbered as they are added: a palette in the making. A colour is RGBA, with
 * red in the lowest byte. One thread at a time. */
#pragma once

#include "core/image.h"

enum { COLOUR_SET_MAX = 256, COLOUR_SET_SLOT_BITS = 11, NO_COLOUR = -1 };

/* Starts zeroed. */
struct colour_set {
    int count;
    uint32_t colours[COLOUR_SET_MAX];
    uint16_t slots[1 << COLOUR_SET_SLOT_BITS]; /* A hash table of numbers plus 1. */
};

static inline uint32_t colour_from(uint32_t red, uint32_t green, uint32_t blue, uint32_t alpha)
{
    return red | green << 8 | blue << 16 | alpha << 24;
}

/* Channel 3 is alpha. */
static inline int colour_level(uint32_t colour, int channel)
{
    return (int)(colour >> 8 * channel & UINT8_MAX);
}

/* The slot that has the colour, or else the empty one where it belongs. */
static inline size_t colour_set_slot(const struct colour_set *set, uint32_t colour)
{
    size_t slot = colour * 0x9e3779b1U >> (32 - COLOUR_SET_SLOT_BITS);
    while (set->slots[slot] && set->colours[set->slots[slot] - 1] != colour)
        slot = (slot + 1) % COUNT_OF(set->slots);
    return slot;
}

/* Its number, or NO_COLOUR. */
static inline int colour_set_find(const struct colour_set *set, uint32_t colour)
{
    return set->slots[colour_set_slot(set, colour)] - 1;
}

/* Its number, new or not; or NO_COLOUR if the set is full without it. */
static inline int colour_set_add(struct colour_set *set, uint32_t colour)
{
    uint16_t *slot = &set->slots[colour_set_slot(set, colour)];
    if (*slot == 0 && set->count < COLOUR_SET_MAX) {
        set->colours[set->count++] = colour;
        *slot = (uint16_t)set->count;
    }
    return *slot - 1;
}

/* The colours of `count` pixels of an 8-bit picture, from (x, y) on. */
void colours_of_row(const struct image *picture, int x, int y, int count, uint32_t *out);
