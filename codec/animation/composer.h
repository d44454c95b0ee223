/* Composes an animation's frames as browsers do. GIF, APNG and WebP all store a frame as a *patch*:
 * a rectangle that is drawn on a canvas, shown, and then disposed of. One thread at a time. */
#pragma once

#include "codec/codec.h"

enum disposal {
    DISPOSE_KEEP,
    DISPOSE_CLEAR,   /* To transparent. Browsers ignore a file's background colour. */
    DISPOSE_RESTORE, /* To what was there before the patch. */
};

struct patch {
    struct rect place; /* Its corner is not negative. What lies beyond the canvas is left out. */
    bool has_alpha;
    bool blends; /* Its alpha shows the canvas through it. Otherwise it replaces the canvas. */
    enum disposal disposal;
    int delay_ms;
};

/* What the patches' headers tell, before any is decoded. Starts zeroed. */
struct survey {
    size_t frames;
    bool needs_alpha, restores;
    bool canvas_is_opaque; /* When the next patch is drawn. */
};

void survey_add(struct survey *survey, const struct patch *patch, struct shape canvas);

/* Sets the count of frames and their channels, and adds the composer's memory to scratch_bytes. */
void survey_apply(const struct survey *survey, struct source_info *info);

/* Starts zeroed. */
struct composer {
    struct image canvas;
    struct image saved; /* For DISPOSE_RESTORE. */
    struct patch patch;
};

/* Disposes of the patch before, and starts this one. `canvas` is the shape from survey_apply().
 * Fails only when out of memory. */
bool composer_begin(struct composer *composer, struct shape canvas, const struct patch *patch,
                    struct error *error);

/* Draws row `y` of the patch. It has the canvas's colours and depth, and alpha if the patch has. */
void composer_draw_row(const struct composer *composer, int y, const uint8_t *row);

/* Draws all its rows. Fails only when stopped. */
bool composer_draw(const struct composer *composer, const struct image *pixels, struct work *work,
                   struct error *error);

/* Copies the canvas to `frame`, and gives the patch's delay. */
void composer_show(const struct composer *composer, const struct image *frame, int *delay_ms);

void composer_free(struct composer *composer);
