/* One frame of a GIF that is being written: a rectangle of the screen, in up to 256 colours. */
#pragma once

#include "codec/colour_set.h"
#include "core/work.h"

#define GIF_CLEAR 0U /* As a colour. Every other is opaque. */

/* A pixel's code is one of these plus, unless it is GIF_LEAVE, its number in the palette. */
enum {
    GIF_DRAW = 0,
    GIF_EITHER = COLOUR_SET_MAX,    /* The screen shows its colour already. */
    GIF_LEAVE = 2 * COLOUR_SET_MAX, /* It has to be transparent. */
    GIF_CODES,
};

struct gif_patch {
    struct rect place;
    size_t drawn; /* How many codes are GIF_DRAW. */
    /* These have an item for each pixel of the screen. */
    int screen_width;
    uint32_t *colours;
    uint16_t *codes;
    struct image marks; /* Not 0 where a step changed the picture. No pixels if that is unknown. */
    uint16_t *columns;  /* Room for gif_patch_list() to list a whole row. */

    struct colour_set palette;
    bool has_either, has_leave; /* Among the codes in its place. */
    bool clears;                /* Its place becomes clear once it has been shown. */
};

/* The index of the first item of the patch's row `y`. */
static inline size_t gif_patch_row(const struct gif_patch *patch, int y)
{
    return (size_t)(patch->place.y + y) * (size_t)patch->screen_width + (size_t)patch->place.x;
}

/* The marks of that row, or NULL. */
static inline const uint8_t *gif_patch_marks(const struct gif_patch *patch, int y)
{
    return patch->marks.pixels ? image_row(&patch->marks, patch->place.y + y) + patch->place.x
                               : NULL;
}

/* Lists in patch->columns the pixels of row `y` whose code is of this `kind`, GIF_DRAW or
 * GIF_EITHER, and returns how many. In video the kinds are mixed at random, so a loop over this
 * list is much quicker than one that branches on each code. */
static inline int gif_patch_list(const struct gif_patch *patch, int y, int kind)
{
    const uint16_t *codes = patch->codes + gif_patch_row(patch, y);
    size_t count = 0;
    for (int x = 0; x < patch->place.width; x++) {
        patch->columns[count] = (uint16_t)x;
        count += (unsigned)(codes[x] - kind) < COLOUR_SET_MAX;
    }
    return (int)count;
}
