/* A stored picture after any crops, turns and mirrors, which are only noted until it is sent. */
#pragma once

#include "core/image.h"

C_API_BEGIN

struct offset {
    int x, y;
};

struct view {
    int width, height;
    struct offset corner;      /* The stored pixel that is shown at the top left. */
    struct offset right, down; /* From one stored pixel to the one that is shown next to it. */
};

/* The stored pixel that is shown at (x, y). */
SHARED_INLINE struct offset view_source(struct view view, int x, int y)
{
    const struct offset source = {view.corner.x + x * view.right.x + y * view.down.x,
                                  view.corner.y + x * view.right.y + y * view.down.y};
    return source;
}

struct view view_whole(int width, int height);

/* The stored pixels that it shows. */
struct rect view_rect(struct view view);

/* Where it shows some of those. */
struct rect view_place(struct view view, struct rect stored);

/* By ISO 14496-12's clean aperture: a numerator and a denominator each for the width, the height,
 * and how far right and down its centre is. One that makes no sense is ignored, as browsers do. */
void view_crop(struct view *view, const uint32_t aperture[8]);

void view_turn(struct view *view, unsigned anticlockwise_quarters);

/* Exchanges left and right, or else top and bottom. */
void view_mirror(struct view *view, bool sideways);

C_API_END
