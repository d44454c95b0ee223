/* The two halves of the guided filter in filter/plan/matte.h. */
#include "filter/plan/matte.h"

#include <string.h>

#include "cpu/primitives/primitive.h"

enum { TILE_HEIGHT = 32 };

static void fit_tile(const struct cpu_pass *call, struct rect tile, unsigned thread, void *context)
{
    (void)thread, (void)context;
    for (int y = tile.y; y < tile.y + tile.height; y++)
        for (int x = tile.x; x < tile.x + tile.width; x++)
            matte_fit_pixel(&call->target, &call->source, call->pass->matte_fit.levels, x, y);
}

static bool fit(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, window.width, TILE_HEIGHT, fit_tile, NULL);
}

/* As they are away from the matte's edges, which is most of the picture. */
static bool give_one_level(struct matte_terms left, struct matte_terms right)
{
    bool alike = left.values[3] == right.values[3];
    for (int c = 0; c < 3; c++)
        alike &= left.values[c] == 0 && right.values[c] == 0;
    return alike;
}

/* Takes the pixels between two columns of fits at a time. */
static void enlarge_row(const struct cpu_pass *call, int x, int end, int y)
{
    const struct mask_tap *columns = call->pass->matte.columns, row = call->pass->matte.rows[y];
    uint8_t *levels = image_row(&call->target, y);
    for (int stop = x; x < end; x = stop) {
        const struct mask_tap first = columns[x];
        while (stop < end && columns[stop].index == first.index && columns[stop].next == first.next)
            stop++;
        const struct matte_terms left = matte_terms_at(&call->second, first.index, row);
        const struct matte_terms right = matte_terms_at(&call->second, first.next, row);
        if (give_one_level(left, right))
            memset(levels + x, matte_level(&call->source, x, y, left, right, 0),
                   (size_t)(stop - x));
        else
            for (; x < stop; x++)
                levels[x] =
                    (uint8_t)matte_level(&call->source, x, y, left, right, columns[x].share);
    }
}

static void enlarge_tile(const struct cpu_pass *call, struct rect tile, unsigned thread,
                         void *context)
{
    (void)thread, (void)context;
    for (int y = tile.y; y < tile.y + tile.height; y++)
        enlarge_row(call, tile.x, tile.x + tile.width, y);
}

static bool enlarge(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, window.width, TILE_HEIGHT, enlarge_tile, NULL);
}

const struct cpu_primitive cpu_matte_fit = {.run = fit}, cpu_matte = {.run = enlarge};
