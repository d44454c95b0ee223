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

/* Bands of rows are dithered apart, so that threads can share them. Error dies away within a few
 * rows, so no seam shows. */
enum { BAND_PIXELS = 1 << 17, LEAST_BAND_ROWS = 32, MOST_THREADS = 4 };

struct ditherer {
    const struct gif_patch *patch;
    int exact, band_rows;
    struct nearest nearest;
    levels palette[COLOUR_SET_MAX];
    uint8_t *scratch;
    bool started[MOST_THREADS];
    struct work *work;
};

/* One thread's scratch memory. */
struct own {
    /* Of the colour nearest to each cell, plus 1; or 0 until it is needed. */
    uint16_t numbers[GIF_CELLS];
    levels errors[]; /* Of the row above, and then of this one as it is done. */
};

static size_t own_bytes(int width)
{
    return round_up(sizeof(struct own) + ((size_t)width + 1) * sizeof(levels), 64);
}

size_t gif_dither_bytes(int width)
{
    return MOST_THREADS * own_bytes(width);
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

static inline int nearest_number(const struct ditherer *ditherer, struct own *own, levels wanted)
{
    const uint32_t colour = (uint32_t) __builtin_convertvector(wanted, level_bytes);
    uint16_t *number = &own->numbers[gif_cell_of(colour)];
    if (*number == 0) {
        const uint32_t middle = (colour & 0xfcfcfc) | 0x020202;
        *number = (uint16_t)(nearest_find(&ditherer->nearest, middle).number + 1);
    }
    return *number - 1;
}

static void dither_row(const struct ditherer *ditherer, struct own *own, int y)
{
    const struct gif_patch *patch = ditherer->patch;
    const int exact = ditherer->exact;
    const uint32_t *colours = patch->colours + gif_patch_row(patch, y);
    uint16_t *codes = patch->codes + gif_patch_row(patch, y);
    levels *errors = own->errors, error = {0};
    for (int x = 0; x < patch->place.width; x++) {
        /* An eighth is dropped, and the rest rounded toward 0. So an error of a level or two, which
         * no one sees, makes no noise to enlarge the file. */
        const levels carried = (error + error + errors[x] + errors[x + 1]) * 7 / 32;
        errors[x] = error = (levels){0};
        if (codes[x] >= GIF_EITHER)
            continue;
        int number = exact ? colour_set_find(&patch->palette, colours[x]) : NO_COLOUR;
        if (number == NO_COLOUR || number >= exact) {
            const levels wanted = clamped(levels_of(colours[x]) + carried, 0, UINT8_MAX);
            number = nearest_number(ditherer, own, wanted);
            errors[x] = error =
                clamped(wanted - ditherer->palette[number], -MOST_ERROR, MOST_ERROR);
        }
        codes[x] = (uint16_t)number;
    }
}

static void dither_band(void *context, size_t index, unsigned thread)
{
    struct ditherer *ditherer = context;
    const struct rect place = ditherer->patch->place;
    struct own *own = (struct own *)(ditherer->scratch + thread * own_bytes(place.width));
    if (!ditherer->started[thread])
        memset(own->numbers, 0, sizeof own->numbers);
    ditherer->started[thread] = true;
    memset(own->errors, 0, ((size_t)place.width + 1) * sizeof(levels));
    const int top = (int)index * ditherer->band_rows;
    const int end = MIN(top + ditherer->band_rows, place.height);
    for (int y = top; y < end && work_continue(ditherer->work); y++)
        dither_row(ditherer, own, y);
}

bool gif_dither(struct gif_patch *patch, int exact, void *scratch, struct work *work)
{
    const int band_rows = MAX(BAND_PIXELS / patch->place.width, LEAST_BAND_ROWS);
    struct ditherer ditherer = {patch, exact, band_rows, .scratch = scratch, .work = work};
    nearest_prepare(&ditherer.nearest, patch->palette.colours, patch->palette.count);
    for (int i = 0; i < patch->palette.count; i++)
        ditherer.palette[i] = levels_of(patch->palette.colours[i]);
    return work_parallel(work, div_up((size_t)patch->place.height, (size_t)band_rows),
                         MIN(work_threads(work), MOST_THREADS), dither_band, &ditherer) &&
           work_continue(work);
}
