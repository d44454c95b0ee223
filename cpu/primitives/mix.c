/* Two pictures blended by a coverage. Each row of a tile is spread into a plane of floats for each
 * channel, so that the blends need not know the pictures' layouts. */
#include "cpu/primitives/coverage.h"
#include "cpu/primitives/mosaic.h"
#include "cpu/primitives/planes.h"

SPECIALISED void load(struct planes *out, const struct image *image, int x, int y, int width,
                      struct shape target)
{
    WITH_LAYOUT(image->shape, spread_row, out, pixel_address(image, x, y), width,
                mix_scale(image->shape, target), (float)shape_top(target));
}

SPECIALISED void load_colour_planes(struct planes *out, struct rgba colour)
{
    for (int c = 0; c < 4; c++)
        for (int x = 0; x < TILE_WIDTH; x++)
            out->values[c][x] = colour.values[c];
}

/* One row of a tile. */
struct row {
    struct planes base, source, target;
    float coverage[TILE_WIDTH];
};

SPECIALISED void blend_with(struct row *row, int width, float top, enum blend blend, bool has_alpha)
{
    for (int x = 0; x < width; x++) {
        struct rgba base, source;
        for (int c = 0; c < 4; c++) {
            base.values[c] = row->base.values[c][x];
            source.values[c] = row->source.values[c][x];
        }
        const struct rgba pixel =
            blend_pixel(blend, base, source, row->coverage[x], has_alpha, top);
        for (int c = 0; c < 4; c++)
            row->target.values[c][x] = pixel.values[c];
    }
}

SPECIALISED void blend_row(struct row *row, int width, enum blend blend, struct shape target)
{
    const float top = (float)shape_top(target);
#define BLEND_CASE(name)                              \
    case name:                                        \
        if (shape_has_alpha(target))                  \
            blend_with(row, width, top, name, true);  \
        else                                          \
            blend_with(row, width, top, name, false); \
        break;
    switch (blend) {
        BLEND_CASE(BLEND_REPLACE)
        BLEND_CASE(BLEND_OVER)
        BLEND_CASE(BLEND_MARK)
        BLEND_CASE(BLEND_WEIGH_COLOUR)
        BLEND_CASE(BLEND_WEIGH_ALPHA)
        BLEND_CASE(BLEND_STRENGTH)
        BLEND_CASE(BLEND_AS_ALPHA)
        BLEND_CASE(BLEND_BASE_EXCESS)
        BLEND_CASE(BLEND_SOURCE_EXCESS)
    case BLEND_MOSAIC: /* These have tasks of their own. */
    case BLEND_CLEAR:
        break;
    }
#undef BLEND_CASE
}

SPECIALISED void load_coverage(float *restrict out, const struct tile_cover *cover, int x, int y,
                               int width, const struct mix *mix)
{
    const float *in = &cover->values[y - cover->tile.y][x - cover->tile.x];
    const bool invert = mix->coverage.invert, varies = cover->extent == COVER_PART;
    const float flat = cover->extent == COVER_WHOLE, opacity = mix->opacity;
    const float boost = mix->coverage.boost;
    for (int i = 0; i < width; i++) {
        const float own = varies ? in[i] : flat;
        out[i] = final_coverage(own, invert, boost) * opacity;
    }
}

/* `part` lies within the tile and the source. */
SPECIALISED void blend_part(const struct cpu_pass *call, const struct tile_cover *cover,
                            struct rect part)
{
    const struct mix *mix = &call->pass->mix;
    const struct shape target = call->target.shape;
    struct row row;
    if (!call->second.pixels)
        load_colour_planes(&row.base, mix->colour);
    if (mix->is_fill)
        load_colour_planes(&row.source, mix->colour);
    for (int y = part.y; y < part.y + part.height; y++) {
        if (call->second.pixels)
            load(&row.base, &call->second, part.x, y, part.width, target);
        if (!mix->is_fill)
            load(&row.source, &call->source, part.x - mix->left, y - mix->top, part.width, target);
        load_coverage(row.coverage, cover, part.x, y, part.width, mix);
        blend_row(&row, part.width, mix->blend, target);
        WITH_LAYOUT(target, store_planes, pixel_address(&call->target, part.x, y), &row.target,
                    part.width);
    }
}

/* Fills a part of the target from a picture of the same size, or with the mix's colour. */
SPECIALISED void copy_part(const struct cpu_pass *call, const struct image *from, struct rect part)
{
    const struct shape target = call->target.shape;
    const size_t bytes = (size_t)part.width * shape_pixel_bytes(target);
    struct planes planes;
    if (!from->pixels)
        load_colour_planes(&planes, call->pass->mix.colour);
    for (int y = part.y; y < part.y + part.height && from->pixels != call->target.pixels; y++) {
        uint8_t *out = pixel_address(&call->target, part.x, y);
        if (from->pixels && shape_equals(from->shape, target)) {
            memcpy(out, pixel_address(from, part.x, y), bytes);
        } else if (!from->pixels && y > part.y) {
            memcpy(out, out - call->target.stride, bytes);
        } else {
            if (from->pixels)
                load(&planes, from, part.x, y, part.width, target);
            WITH_LAYOUT(target, store_planes, out, &planes, part.width);
        }
    }
}

SPECIALISED void mix_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    (void)thread;
    const struct mix *mix = &call->pass->mix;
    struct tile_cover cover;
    if (!cover_tile(&cover, call, tile))
        return;
    const bool varies = cover.extent == COVER_PART;
    const bool whole = !varies && (cover.extent == COVER_WHOLE) != mix->coverage.invert;
    if (whole && mix->blend == BLEND_REPLACE && mix->opacity >= 1) {
        copy_part(call, mix->is_fill ? &(struct image){0} : &call->source, tile);
        return;
    }
    const struct rect source = {mix->left, mix->top, call->source.shape.width,
                                call->source.shape.height};
    const struct rect part = rect_overlap(source, tile);
    const bool untouched = !varies && !whole && blend_keeps_base(mix->blend);
    if (untouched || part.width < tile.width || part.height < tile.height)
        copy_part(call, &call->second, tile);
    if (!untouched)
        blend_part(call, &cover, part);
}

VECTORISED_TASK(mix_task, mix_tile)

/* BLEND_CLEAR runs over whole pictures, so it takes each pixel as one integer. Alpha is its most
 * significant part, since blurd runs only on little-endian processors. */
SPECIALISED void clear_row(uint8_t *row, int width, int channels, int depth)
{
#define CLEAR_AS(type)                                           \
    for (int x = 0; x < width; x++) {                            \
        type pixel;                                              \
        memcpy(&pixel, row + x * sizeof pixel, sizeof pixel);    \
        pixel = pixel >> (8 * sizeof pixel - depth) ? pixel : 0; \
        memcpy(row + x * sizeof pixel, &pixel, sizeof pixel);    \
    }
    if (channels * depth == 16)
        CLEAR_AS(uint16_t)
    else if (channels * depth == 32)
        CLEAR_AS(uint32_t)
    else
        CLEAR_AS(uint64_t)
#undef CLEAR_AS
}

SPECIALISED void clear_tile(const struct cpu_pass *call, struct rect tile, unsigned thread)
{
    (void)thread;
    copy_base(call, tile);
    for (int y = tile.y; y < tile.y + tile.height; y++) {
        uint8_t *row = pixel_address(&call->target, tile.x, y);
        if (call->target.shape.channels == 2)
            WITH_DEPTH(call->target.shape, clear_row, row, tile.width, 2);
        else
            WITH_DEPTH(call->target.shape, clear_row, row, tile.width, 4);
    }
}

VECTORISED_TASK(clear_task, clear_tile)

static bool run(const struct cpu_pass *call, struct rect window)
{
    const enum blend blend = call->pass->mix.blend;
    if (blend == BLEND_CLEAR)
        return cpu_for_each_tile(call, window, window.width, TILE_HEIGHT, clear_task(call->simd),
                                 NULL);
    cpu_tile_task *task =
        blend == BLEND_MOSAIC ? cpu_mosaic_task(call->simd) : mix_task(call->simd);
    return cpu_for_each_tile(call, window, TILE_WIDTH, TILE_HEIGHT, task, NULL);
}

const struct cpu_primitive cpu_mix = {.run = run};
