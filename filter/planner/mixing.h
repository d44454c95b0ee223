/* The passes that combine the planner's current picture with another, or with a colour. Colours are
 * 0xrrggbb. Failures are the planner's. */
#pragma once

#include "filter/planner/coverage.h"

enum { COLOUR_TRANSPARENT = -1 };

static inline bool colour_is_grey(int colour)
{
    return colour == (colour & 0xff) * 0x010101;
}

/* Puts the current picture in place of `base` where that is covered. The passes from number `first`
 * on, which made the one from the other, are confined to what that needs. */
bool mix_replace(struct planner *planner, struct picture base, int first,
                 const struct coverage_draft *coverage, struct error *error);

/* A colour that is not grey makes a grey picture RGB: if the planner fixes_layout, even where
 * nothing is covered in this frame. */
bool mix_fill(struct planner *planner, int colour, const struct coverage_draft *coverage,
              struct error *error);

/* The same, with the coverage times `opacity`. */
bool mix_tint(struct planner *planner, int colour, double opacity,
              const struct coverage_draft *coverage, struct error *error);

/* Paints the current picture, which is of cell means, over the regions of `base`. */
bool mix_mosaic(struct planner *planner, struct picture base, struct mosaic mosaic,
                const struct coverage_draft *coverage, struct error *error);

/* Drops the colour under wholly clear pixels, if the picture has alpha. */
bool mix_clear(struct planner *planner, struct error *error);

/* Both lay the current picture over another, with its first pixel at (x, y). */
bool mix_over(struct planner *planner, struct picture base, int x, int y, double opacity,
              struct error *error);
bool mix_over_colour(struct planner *planner, int colour, int width, int height, int x, int y,
                     struct error *error);

/* Lays the current picture over an opaque colour of the same size. */
bool mix_onto_colour(struct planner *planner, int colour, bool keeps_alpha, struct error *error);

/* For BLEND_WEIGH_COLOUR and BLEND_WEIGH_ALPHA. The target has 16 bits, so that faint coverage is
 * not rounded to 0. */
bool mix_weigh(struct planner *planner, enum blend blend, const struct coverage_draft *coverage,
               struct error *error);

/* Makes the picture of strengths that a varying blur reads. The current picture stays. */
bool mix_strength(struct planner *planner, const struct coverage_draft *coverage,
                  struct picture *strength, struct error *error);

/* For the blends that take no coverage. The target has the base's shape. */
bool mix_combine(struct planner *planner, enum blend blend, struct picture base,
                 struct error *error);

/* A result's marks (see struct plan_result). The first makes them, of the current picture's size.
 * The second adds to them all that `covering`, an earlier mix that keeps its base, has covered. */
bool mix_start_marks(struct planner *planner, bool everywhere, struct error *error);
bool mix_mark(struct planner *planner, const struct pass *covering, struct error *error);
