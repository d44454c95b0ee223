/* Error diffusion with Sierra's lightest filter: half of a pixel's error goes to the next pixel,
 * and a quarter each to the pixels below it and below the last one. */
#include "codec/gif/dither.h"

#include <string.h>

#include "codec/gif/nearest.h"
#include "codec/gif/quantise.h"

/* A colour that the palette cannot make would pile up error, and smear it over its neighbours. */
enum { MOST_ERROR = 20 };

/* Red, green and blue side by side. The compiler makes each operation one vector instruction. */
typedef int16_t levels __attribute__((vector_size(8)));
typedef uint8_t level_bytes __attribute__((vector_size(4)));

struct ditherer {
    struct nearest nearest;
    levels palette[COLOUR_SET_MAX];
    uint16_t
        numbers[GIF_CELLS]; /* Of the colour nearest to each cell, plus 1; or 0 until needed. */
    levels errors[];        /* Of the row above, and then of this one as it is done. */
};

size_t gif_dither_bytes(int width)
{
    return sizeof(struct ditherer) + ((size_t)width + 1) * sizeof(levels);
}

static inline levels levels_of(uint32_t colour)
{
    return __builtin_convertvector((level_bytes)colour, levels);
}

static inline levels clamped(levels value, int16_t least, int16_t most)
{
    const levels under = value<least, over = value> most;
    return (value & ~(under | over)) | (least & under) | (most & over);
}

static inline int nearest_number(struct ditherer *ditherer, levels wanted)
{
    const uint32_t colour = (uint32_t) __builtin_convertvector(wanted, level_bytes);
    uint16_t *number = &ditherer->numbers[gif_cell_of(colour)];
    if (*number == 0) {
        const uint32_t middle = (colour & 0xfcfcfc) | 0x020202;
        *number = (uint16_t)(nearest_find(&ditherer->nearest, middle).number + 1);
    }
    return *number - 1;
}

static void dither_row(struct ditherer *ditherer, const struct gif_patch *patch, int y, int exact)
{
    const uint32_t *colours = patch->colours + gif_patch_row(patch, y);
    uint16_t *codes = patch->codes + gif_patch_row(patch, y);
    levels *errors = ditherer->errors, error = {0};
    for (int x = 0; x < patch->place.width; x++) {
        const levels carried = (error + error + errors[x] + errors[x + 1] + 2) >> 2;
        errors[x] = error = (levels){0};
        if (codes[x] >= GIF_EITHER)
            continue;
        int number = exact ? colour_set_find(&patch->palette, colours[x]) : NO_COLOUR;
        if (number == NO_COLOUR || number >= exact) {
            const levels wanted = clamped(levels_of(colours[x]) + carried, 0, UINT8_MAX);
            number = nearest_number(ditherer, wanted);
            errors[x] = error =
                clamped(wanted - ditherer->palette[number], -MOST_ERROR, MOST_ERROR);
        }
        codes[x] = (uint16_t)number;
    }
}

bool gif_dither(struct gif_patch *patch, int exact, void *scratch, struct work *work)
{
    struct ditherer *ditherer = memset(scratch, 0, gif_dither_bytes(patch->place.width));
    nearest_prepare(&ditherer->nearest, patch->palette.colours, patch->palette.count);
    for (int i = 0; i < patch->palette.count; i++)
        ditherer->palette[i] = levels_of(patch->palette.colours[i]);
    for (int y = 0; y < patch->place.height; y++) {
        if (!work_continue(work))
            return false;
        dither_row(ditherer, patch, y, exact);
    }
    return true;
}
