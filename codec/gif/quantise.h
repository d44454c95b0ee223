/* Chooses a palette for a patch that draws more colours than a palette holds. Any thread. */
#pragma once

#include "codec/gif/patch.h"

/* Colours that should stay exact, and how many pixels have each. */
struct kept_colours {
    struct colour_set set;
    size_t pixels[COLOUR_SET_MAX];
};

/* Colours that agree in their top 6 bits share a cell. */
enum { GIF_CELLS = 1 << 18 };

static inline uint32_t gif_cell_of(uint32_t colour)
{
    return (colour >> 2 & 0x3f) | (colour >> 4 & 0xfc0) | (colour >> 6 & 0x3f000);
}

size_t gif_quantise_bytes(size_t pixels);

/* Fills patch->palette with up to `most` colours. The first `*exact` of them are for pixels of just
 * that colour: the kept ones, and those of large flat areas. The rarest kept ones are given up only
 * if the other pixels would otherwise be far off. `scratch` has gif_quantise_bytes(). False if the
 * work was stopped. */
bool gif_quantise(struct gif_patch *patch, const struct kept_colours *kept, int most, void *scratch,
                  int *exact, struct work *work);
