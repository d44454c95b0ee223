/* Gives each pixel that a patch draws its number in a palette that lacks some of its colours. Any
 * thread. */
#pragma once

#include "codec/gif/patch.h"

size_t gif_dither_bytes(int width);

/* A pixel that has one of the palette's first `exact` colours gets that one. `scratch` has
 * gif_dither_bytes(). False if the work was stopped. */
bool gif_dither(struct gif_patch *patch, int exact, void *scratch, struct work *work);
