/* Which coded tiles make up a HEIC's primary picture, and where each one goes. */
#pragma once

#include "codec/helper/program/items.h"

struct tile {
    const struct item *item;
    const struct item *picture; /* The grid that it is in; or else the item itself. */
    bool is_alpha;
    /* The pixels that are used, and their place in the stored picture. Only alpha is scaled. */
    struct rect from, to;
    size_t pixels; /* All that it stores. */
};

struct layout {
    struct shape stored; /* Its sides only. */
    struct view view;    /* Its crops, turns and mirrors, in the file's order. */
    struct rect cell;    /* The first one of the colour's grid. */
    struct tile *tiles;  /* The first is colour. No two of one kind overlap. */
    size_t count, capacity;
    bool has_alpha, premultiplied;
};

/* The caller frees layout->tiles, whether or not this succeeds. */
bool layout_read(struct layout *layout, const struct items *items, struct error *error);
