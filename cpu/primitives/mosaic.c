/* BLEND_MOSAIC. It first settles which box's means each pixel of a tile shows, and then paints each
 * region's part of the tile, so that its cost follows the regions' area. */
#include "cpu/primitives/mosaic.h"

#include "cpu/primitives/coverage.h"
#include "cpu/primitives/planes.h"
#include "filter/plan/mosaic.h"

/* Which box has each pixel of a tile, and by what coverage. */
struct owners {
    struct tile_cover cover;
    int32_t boxes[TILE_HEIGHT][TILE_WIDTH]; /* Only for COVER_PART. */
};

SPECIALISED int32_t *box_at(struct owners *owners, int x, int y)
{
    return &owners->boxes[y - owners->cover.tile.y][x - owners->cover.tile.x];
}

SPECIALISED void set_owner(struct owners *owners, struct rect part, int box, float coverage)
{
    for (int y = part.y; y < part.y + part.height; y++) {
        float *covers = cover_at(&owners->cover, part.x, y);
        int32_t *boxes = box_at(owners, part.x, y);
        for (int i = 0; i < part.width; i++) {
            covers[i] = coverage;
            boxes[i] = box;
        }
    }
}

/* Gives the box those pixels of `part` that the region takes. Returns roughly the steps taken. */
SPECIALISED size_t contest(struct owners *owners, struct rect part, const struct coverage *coverage,
                           const struct region *region, int box)
{
    struct tile_cover own;
    own.tile = owners->cover.tile;
    for (int y = part.y; y < part.y + part.height; y++)
        memset(cover_at(&own, part.x, y), 0, sizeof(float) * part.width);
    const size_t steps = cover_region(&own, part, coverage, region);
    for (int y = part.y; y < part.y + part.height; y++) {
        const float *restrict offered = cover_at(&own, part.x, y);
        float *restrict covers = cover_at(&owners->cover, part.x, y);
        int32_t *restrict boxes = box_at(owners, part.x, y);
        for (int i = 0; i < part.width; i++) {
            boxes[i] = mosaic_takes(offered[i], box, covers[i], boxes[i]) ? box : boxes[i];
            covers[i] = MAX(offered[i], covers[i]);
        }
    }
    return steps;
}

/* Hands out the box's coverage of one row, once. False if it has none there. */
SPECIALISED bool collect_row(float *restrict out, struct owners *owners, int x, int y, int width,
                             int box)
{
    float *restrict covers = cover_at(&owners->cover, x, y);
    const int32_t *restrict boxes = box_at(owners, x, y);
    uint32_t any = 0;
    for (int i = 0; i < width; i++) {
        const uint32_t bits = bits_of_float(covers[i]), own = boxes[i] == box ? bits : 0;
        out[i] = float_of_bits(own);
        covers[i] = float_of_bits(bits ^ own);
        any |= own;
    }
    return any;
}

SPECIALISED bool is_all_covered(const float *covers, int width)
{
    uint32_t all = bits_of_float(1);
    for (int i = 0; i < width; i++)
        all &= bits_of_float(covers[i]);
    return all == bits_of_float(1);
}

/* Loops over planes run on to a whole number of vectors, since a small region's rows would
 * otherwise be mostly scalar remainder. */
SPECIALISED int in_whole_vectors(int width)
{
    return (width + 31) & ~31;
}

SPECIALISED void weigh_columns(struct planes *restrict weights, int first, int width, int side,
                               bool smooth)
{
    for (int x = 0; x < in_whole_vectors(width); x++) {
        const struct cell_weights own = cell_weights_at(first + x, side, smooth);
        for (int i = 0; i < MOSAIC_SIDE; i++)
            weights->values[i][x] = own.of[i];
    }
}

/* Blends each row of the box's means across the columns of `part`. */
SPECIALISED void blend_across(struct planes *restrict rows, const struct cpu_pass *call,
                              struct rect part, int box, int channels, int depth)
{
    const struct mosaic *mosaic = &call->pass->mix.mosaic;
    const int first = part.x - mosaic->boxes[box].x, side = mosaic->boxes[box].width;
    struct planes means, weights;
    spread_row(&means, image_row(&call->source, box), MOSAIC_CELLS, 1, 0, channels, depth);
    for (int c = 0; channels % 2 == 0 && c < 3; c++)
        for (int cell = 0; cell < MOSAIC_CELLS; cell++)
            means.values[c][cell] *= means.values[3][cell];
    if (mosaic->smooth)
        weigh_columns(&weights, first, part.width, side, true);
    else
        weigh_columns(&weights, first, part.width, side, false);
    for (int j = 0; j < MOSAIC_SIDE; j++) {
        for (int c = 0; c < channels; c++) {
            const int plane = plane_of(c, channels);
            const float *row = means.values[plane] + (ptrdiff_t)j * MOSAIC_SIDE;
            for (int x = 0; x < in_whole_vectors(part.width); x++) {
                const struct cell_weights own = {{weights.values[0][x], weights.values[1][x],
                                                  weights.values[2][x], weights.values[3][x]}};
                rows[j].values[plane][x] = cells_blended(own, row[0], row[1], row[2], row[3]);
            }
        }
    }
}

/* Column x of the rows, blended downwards. */
SPECIALISED struct rgba pixel_at_column(const struct planes *rows, struct cell_weights down, int x,
                                        int channels, int depth)
{
    struct rgba pixel;
    for (int c = 0; c < 4; c++) {
        const bool is_used = c == 3 ? channels % 2 == 0 : c == 0 || channels >= 3;
        pixel.values[c] = is_used ? cells_blended(down, rows[0].values[c][x], rows[1].values[c][x],
                                                  rows[2].values[c][x], rows[3].values[c][x])
                                  : 0;
    }
    return mosaic_pixel(pixel, channels % 2 == 0, (float)((1 << depth) - 1));
}

/* It does not even read the pixels that it replaces. */
SPECIALISED void paint_whole_row(uint8_t *restrict pixels, const struct planes *restrict rows,
                                 struct cell_weights down, int width, int channels, int depth)
{
    _Alignas(32) uint16_t row[TILE_WIDTH * 4]; /* Enough for any layout. */
    for (int x = 0; x < in_whole_vectors(width); x++) {
        const struct rgba pixel = pixel_at_column(rows, down, x, channels, depth);
        for (int c = 0; c < channels; c++)
            write_sample(row, x * channels + c, (int)pixel.values[plane_of(c, channels)], depth);
    }
    memcpy(pixels, row, (size_t)width * channels * depth / 8);
}

SPECIALISED void paint_row(uint8_t *restrict pixels, const struct planes *restrict rows,
                           struct cell_weights down, const float *restrict covers, int width,
                           int channels, int depth)
{
    const size_t pixel_bytes = (size_t)channels * depth / 8;
    _Alignas(32) uint16_t copy[TILE_WIDTH * 4];
    memset(copy, 0, in_whole_vectors(width) * pixel_bytes);
    memcpy(copy, pixels, width * pixel_bytes);
    struct planes row;
    spread_row(&row, (uint8_t *)copy, in_whole_vectors(width), 1, (float)((1 << depth) - 1),
               channels, depth);
    for (int x = 0; x < in_whole_vectors(width); x++) {
        const struct rgba base = {
            {row.values[0][x], row.values[1][x], row.values[2][x], row.values[3][x]}};
        const struct rgba pixel = blend_replace(
            base, pixel_at_column(rows, down, x, channels, depth), covers[x], channels % 2 == 0);
        for (int c = 0; c < channels; c++)
            row.values[plane_of(c, channels)][x] = pixel.values[plane_of(c, channels)];
    }
    store_planes((uint8_t *)copy, &row, in_whole_vectors(width), channels, depth);
    memcpy(pixels, copy, width * pixel_bytes);
}

/* Paints the pixels of `part` that the box has; or with no `owners`, all of them. */
SPECIALISED void paint_part(const struct cpu_pass *call, struct owners *owners, struct rect part,
                            int box, int channels, int depth)
{
    const struct mosaic *mosaic = &call->pass->mix.mosaic;
    const struct rect place = mosaic->boxes[box];
    struct planes rows[MOSAIC_SIDE];
    float covers[TILE_WIDTH] = {0};
    bool blended = false;
    const uint8_t *whole_row = NULL; /* The last one, which pixelation mostly repeats. */
    struct cell_weights its_weights = {0};
    for (int y = part.y; y < part.y + part.height; y++) {
        if (owners && !collect_row(covers, owners, part.x, y, part.width, box))
            continue;
        if (!blended)
            blend_across(rows, call, part, box, channels, depth);
        blended = true;
        const struct cell_weights down = cell_weights_at(y - place.y, place.height, mosaic->smooth);
        uint8_t *pixels = pixel_address(&call->target, part.x, y);
        if (owners && !is_all_covered(covers, part.width)) {
            paint_row(pixels, rows, down, covers, part.width, channels, depth);
            continue;
        }
        bool repeats = whole_row != NULL;
        for (int j = 0; j < MOSAIC_SIDE; j++)
            repeats &= down.of[j] == its_weights.of[j];
        if (repeats)
            memcpy(pixels, whole_row, (size_t)part.width * channels * depth / 8);
        else
            paint_whole_row(pixels, rows, down, part.width, channels, depth);
        whole_row = pixels;
        its_weights = down;
    }
}

/* The regions that a tile meets. */
struct meeting {
    const struct region *region;
    struct rect part;
    int box;
    const uint16_t *next, *end;
};

SPECIALISED struct meeting meetings_of(const struct mix *mix, struct rect tile)
{
    const struct coverage *coverage = &mix->coverage;
    const uint32_t *list = coverage->cell_starts + coverage_cell(coverage, tile.x, tile.y);
    return (struct meeting){.next = coverage->cell_regions + list[0],
                            .end = coverage->cell_regions + list[1]};
}

SPECIALISED bool meet_next(struct meeting *meeting, const struct mix *mix, struct rect tile)
{
    while (meeting->next < meeting->end) {
        const int index = *meeting->next++;
        meeting->region = &mix->coverage.regions[index];
        meeting->part = rect_overlap(meeting->region->bounds, tile);
        meeting->box = mix->mosaic.box_of_region[index];
        if (!rect_is_empty(meeting->part))
            return true;
    }
    return false;
}

SPECIALISED void mosaic_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    (void)thread;
    const struct mix *mix = &call->pass->mix;
    copy_base(call, tile);

    /* Only an earlier box can take pixels from one that wholly covers the tile. */
    int whole = MOSAIC_NO_BOX, earliest = MOSAIC_NO_BOX;
    for (struct meeting met = meetings_of(mix, tile); meet_next(&met, mix, tile);) {
        earliest = MIN(earliest, met.box);
        if (met.box < whole && covers_whole(met.region, met.part, tile))
            whole = met.box;
    }
    struct owners owners;
    owners.cover.tile = tile;
    if (earliest < whole)
        set_owner(&owners, tile, whole, whole != MOSAIC_NO_BOX);
    struct pace pace = {call->work, 0};
    for (struct meeting met = meetings_of(mix, tile);
         earliest < whole && meet_next(&met, mix, tile);)
        if (met.box < whole && !pace_continue(&pace, 8 * contest(&owners, met.part, &mix->coverage,
                                                                 met.region, met.box)))
            return;

    bool whole_is_painted = false;
    for (struct meeting met = meetings_of(mix, tile); meet_next(&met, mix, tile);) {
        if (met.box > whole || (met.box == whole && whole_is_painted))
            continue;
        whole_is_painted |= met.box == whole;
        WITH_LAYOUT(call->target.shape, paint_part, call, earliest < whole ? &owners : NULL,
                    met.box == whole ? tile : met.part, met.box);
    }
}

VECTORISED_TASK(mosaic_task, mosaic_tile)

cpu_tile_task *cpu_mosaic_task(enum simd_level simd)
{
    return mosaic_task(simd);
}
