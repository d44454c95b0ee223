/* Turns whole frames into the patches that a GIF stores, by following what a viewer's screen shows.
 * One thread at a time.
 *
 * A patch depends only on the frames and on where steps have marked them. So nothing that a step
 * has hidden can show in a palette. */
#pragma once

#include "codec/gif/patch.h"

struct gif_screen {
    struct gif_patch patch; /* Its colours are those of the whole frame in hand. */
    /* For each pixel: what the screen shows, and the colour that was meant when that was drawn.
     * Both are NULL for a still. */
    uint32_t *shown, *meant;
    bool is_blank;     /* Nothing has been drawn yet. */
    struct rect stale; /* Outside this, the screen shows the frame in hand exactly. */
    uint8_t *marks;
    void *scratch;
};

/* `memory` has gif_screen_bytes(), is 64-byte aligned, and stays the caller's. */
size_t gif_screen_bytes(struct shape shape, bool animated);
void gif_screen_open(struct gif_screen *screen, struct shape shape, bool animated, uint8_t *memory);

/* Makes `frame` the one in hand. It differs from the last only within `changed`. `marks` may have
 * no pixels. These three functions return false if the work was stopped. */
bool gif_screen_take(struct gif_screen *screen, const struct image *frame, struct rect changed,
                     const struct image *marks, struct work *work);

/* Makes screen->patch for the frame in hand. A patch cannot make a pixel clear, so the one before
 * has to: `next` is the next frame or NULL, and `changed` is where that differs. */
bool gif_screen_plan(struct gif_screen *screen, const struct image *next, struct rect changed,
                     struct work *work);

/* Does what a viewer does with that patch. Only for an animation. */
bool gif_screen_show(struct gif_screen *screen, struct work *work);
