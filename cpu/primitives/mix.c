/* The filtered picture (the source) over the original (the second source), by the regions'
 * coverage. */
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

enum { TILE_WIDTH = 128, TILE_HEIGHT = 16 };

typedef float tile_coverage[TILE_HEIGHT][TILE_WIDTH];

/* `ellipse` equals region.ellipse. It is passed as a constant so that each shape gets its own
 * loop. */
SPECIALISED void cover_part(tile_coverage coverage, struct rect tile, struct rect part,
                            struct region region, bool ellipse)
{
    region.ellipse = ellipse;
    for (int y = part.y; y < part.y + part.height; y++) {
        float *row = &coverage[y - tile.y][part.x - tile.x];
        for (int i = 0; i < part.width; i++) {
            const float cover = region_coverage(&region, part.x + i, y);
            row[i] = MAX(row[i], cover);
        }
    }
}

/* Regions are convex, so one that covers a rectangle's corners covers all of it. */
SPECIALISED bool covers_whole(const struct region *region, struct rect tile)
{
    const int right = tile.x + tile.width - 1, bottom = tile.y + tile.height - 1;
    return region_coverage(region, tile.x, tile.y) == 1 &&
           region_coverage(region, right, tile.y) == 1 &&
           region_coverage(region, tile.x, bottom) == 1 &&
           region_coverage(region, right, bottom) == 1;
}

enum cover { COVER_NONE, COVER_PART, COVER_WHOLE };

/* Fills `coverage` only for COVER_PART. */
SPECIALISED enum cover cover_tile(tile_coverage coverage, const struct pass *pass, struct rect tile)
{
    enum cover cover = COVER_NONE;
    for (int r = 0; r < pass->mix.region_count; r++) {
        const struct region *region = &pass->mix.regions[r];
        const struct rect part = rect_overlap(region->bounds, tile);
        if (part.width <= 0 || part.height <= 0)
            continue;
        if (covers_whole(region, tile))
            return COVER_WHOLE;
        if (cover == COVER_NONE)
            memset(coverage, 0, sizeof(tile_coverage));
        cover = COVER_PART;
        if (region->ellipse)
            cover_part(coverage, tile, part, *region, true);
        else
            cover_part(coverage, tile, part, *region, false);
    }
    return cover;
}

SPECIALISED void mix_row(uint8_t *restrict out, const uint8_t *restrict in,
                         const float *restrict coverage, bool invert, int width, int channels,
                         int depth)
{
    for (int x = 0; x < width; x++) {
        int pixel[4], filtered[4];
        for (int c = 0; c < channels; c++) {
            pixel[c] = read_sample(out, x * channels + c, depth);
            filtered[c] = read_sample(in, x * channels + c, depth);
        }
        mix_pixel(pixel, filtered, channels, invert ? 1 - coverage[x] : coverage[x],
                  (float)((1 << depth) - 1));
        for (int c = 0; c < channels; c++)
            write_sample(out, x * channels + c, pixel[c], depth);
    }
}

SPECIALISED void mix_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    (void)thread;
    const struct shape shape = call->target.shape;
    const bool invert = call->pass->mix.invert;
    tile_coverage coverage;
    const enum cover cover = cover_tile(coverage, call->pass, tile);
    const size_t row_bytes = (size_t)tile.width * shape_pixel_bytes(shape);
    for (int j = 0; j < tile.height && call->target.pixels != call->second.pixels; j++)
        memcpy(pixel_address(&call->target, tile.x, tile.y + j),
               pixel_address(&call->second, tile.x, tile.y + j), row_bytes);
    if (cover == (invert ? COVER_WHOLE : COVER_NONE))
        return;
    for (int j = 0; j < tile.height; j++) {
        uint8_t *out = pixel_address(&call->target, tile.x, tile.y + j);
        const uint8_t *in = pixel_address(&call->source, tile.x, tile.y + j);
        if (cover == COVER_PART)
            WITH_LAYOUT(shape, mix_row, out, in, coverage[j], invert, tile.width);
        else
            memcpy(out, in, row_bytes);
    }
}

VECTORISED_TASK(mix_task, mix_tile)

static bool run(const struct cpu_pass *call, struct rect window)
{
    return cpu_for_each_tile(call, window, TILE_WIDTH, TILE_HEIGHT, mix_task(call->simd), NULL);
}

const struct cpu_primitive cpu_mix = {.run = run};
