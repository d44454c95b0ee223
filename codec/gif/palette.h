/* Gives a patch its palette, and completes its codes with their numbers. Any thread. Each function
 * also returns false if the work was stopped. */
#pragma once

#include "codec/gif/quantise.h"

/* False if the patch draws too many colours. */
bool gif_palette_exact(struct gif_patch *patch, struct work *work);

/* The colours that it draws where no step has marked it. False, with none, if they are too many. */
bool gif_palette_find_unmarked(const struct gif_patch *patch, struct kept_colours *kept,
                               struct work *work);

/* For any patch. `scratch` has gif_palette_bytes() for the screen's shape. */
size_t gif_palette_bytes(struct shape shape);
bool gif_palette_approximate(struct gif_patch *patch, const struct kept_colours *kept,
                             void *scratch, struct work *work);
