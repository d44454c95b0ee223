/* Error diffusion with Sierra's lightest filter: half of a pixel's error goes to the next pixel,
 * and a quarter each to the pixels below it and below the last one. */
#include "codec/gif/dither.h"

#include <string.h>

#include "codec/gif/nearest.h"
#include "codec/gif/quantise.h"

/* A colour that the palette cannot make would pile up error, and smear it over its neighbours. */
enum { MOST_ERROR = 20 };

/* Red, blue, green and alpha side by side. The compiler makes each operation one vector
 * instruction. */
typedef int16_t levels __attribute__((vector_size(8)));

/* Bands of rows are dithered apart, so that threads can share them. Error dies away within a few
 * rows, so no seam shows. */
enum { BAND_PIXELS = 1 << 17, LEAST_BAND_ROWS = 32, MOST_THREADS = 4 };

enum { ROWS_TOGETHER = 8, LAG = 2 };

struct ditherer {
    const struct gif_patch *patch;
    int band_rows;
    struct colour_set exact; /* The start of the palette. */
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
    levels errors[]; /* The latest in each column, between two that stay 0. */
};

static size_t own_bytes(int width)
{
    return round_up(sizeof(struct own) + ((size_t)width + 2) * sizeof(levels), 64);
}

size_t gif_dither_bytes(int width)
{
    return MOST_THREADS * own_bytes(width);
}

static inline levels levels_of(uint32_t colour)
{
    return (levels)((colour | (uint64_t)colour << 24) & 0x00ff00ff00ff00ff);
}

static inline levels clamped(levels value, int16_t least, int16_t most)
{
    for (int c = 0; c < 4; c++)
        value[c] = CLAMP(value[c], least, most);
    return value;
}

/* Numbers the cells of gif_cell_of() in another order. The product is three shifted copies, which
 * bring the top 6 bits of each level together at the top of the word. */
static inline size_t cell_of(levels value)
{
    return ((uint64_t)value & 0x00fc00fc00fc) * (1ULL << 56 | 1ULL << 34 | 1ULL << 12) >> 46;
}

static inline int nearest_number(const struct ditherer *ditherer, struct own *own, levels wanted)
{
    uint16_t *number = &own->numbers[cell_of(wanted)];
    if (*number == 0) {
        const levels middle = (wanted & 0xfc) | 2;
        const uint32_t colour = colour_from(middle[0], middle[2], middle[1], 0);
        *number = (uint16_t)(nearest_find(&ditherer->nearest, colour).number + 1);
    }
    return *number - 1;
}

/* `errors` is at the pixel's column. It has this row's errors to the left of that, and from there
 * on those of the row above. */
static inline int dither_pixel(const struct ditherer *ditherer, struct own *own, uint32_t colour,
                               levels *errors)
{
    int number = ditherer->exact.count ? colour_set_find(&ditherer->exact, colour) : NO_COLOUR;
    if (number != NO_COLOUR) {
        errors[0] = (levels){0};
        return number;
    }
    /* An eighth is dropped, and the rest rounded toward 0. So an error of a level or two, which no
     * one sees, makes no noise to enlarge the file. */
    const levels carried = (errors[-1] + errors[-1] + errors[0] + errors[1]) * 7 / 32;
    const levels wanted = clamped(levels_of(colour) + carried, 0, UINT8_MAX);
    number = nearest_number(ditherer, own, wanted);
    errors[0] = clamped(wanted - ditherer->palette[number], -MOST_ERROR, MOST_ERROR);
    return number;
}

/* Each pixel has to wait for the one before it, which would leave most of the processor idle. So
 * several rows advance together, each LAG pixels behind the one above, whose errors it needs. */
static void dither_rows(const struct ditherer *ditherer, struct own *own, int top, int rows)
{
    const struct gif_patch *patch = ditherer->patch;
    const int width = patch->place.width;
    const uint32_t *colours = patch->colours + gif_patch_row(patch, top);
    uint16_t *codes = patch->codes + gif_patch_row(patch, top);
    levels *errors = own->errors + 1;
    const size_t stride = (size_t)patch->screen_width;
    for (int lead = 0; lead < width + (rows - 1) * LAG; lead++) {
        const int first = lead < width ? 0 : (lead - width) / LAG + 1;
        const int end = MIN(lead / LAG + 1, rows);
        for (int y = first; y < end; y++) {
            const int x = lead - y * LAG;
            const size_t i = (size_t)y * stride + (size_t)x;
            if (codes[i] < GIF_EITHER)
                codes[i] = (uint16_t)dither_pixel(ditherer, own, colours[i], errors + x);
            else
                errors[x] = (levels){0};
        }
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
    memset(own->errors, 0, ((size_t)place.width + 2) * sizeof(levels));
    const int top = (int)index * ditherer->band_rows;
    const int end = MIN(top + ditherer->band_rows, place.height);
    for (int y = top; y < end && work_continue(ditherer->work); y += ROWS_TOGETHER)
        dither_rows(ditherer, own, y, MIN(end - y, ROWS_TOGETHER));
}

bool gif_dither(struct gif_patch *patch, int exact, void *scratch, struct work *work)
{
    const int band_rows = MAX(BAND_PIXELS / patch->place.width, LEAST_BAND_ROWS);
    struct ditherer ditherer = {patch, band_rows, .scratch = scratch, .work = work};
    for (int i = 0; i < exact; i++)
        colour_set_add(&ditherer.exact, patch->palette.colours[i]);
    nearest_prepare(&ditherer.nearest, patch->palette.colours, patch->palette.count);
    for (int i = 0; i < patch->palette.count; i++)
        ditherer.palette[i] = levels_of(patch->palette.colours[i]);
    return work_parallel(work, div_up((size_t)patch->place.height, (size_t)band_rows),
                         MIN(work_threads(work), MOST_THREADS), dither_band, &ditherer) &&
           work_continue(work);
}
