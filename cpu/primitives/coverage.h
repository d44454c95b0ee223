/* The coverage of one tile of a mix, for cpu/primitives/mix.c to inline. */
#pragma once

#include <string.h>

#include "cpu/primitives/strips.h"
#include "cpu/primitives/vectorised.h"
#include "filter/plan/arithmetic.h"

enum { TILE_WIDTH = MIX_TILE_WIDTH, TILE_HEIGHT = MIX_TILE_HEIGHT / 2 };

struct tile_cover {
    struct rect tile;
    enum { COVER_NONE, COVER_PART, COVER_WHOLE } extent;
    float values[TILE_HEIGHT][TILE_WIDTH]; /* Only for COVER_PART. */
};

SPECIALISED float *cover_at(struct tile_cover *cover, int x, int y)
{
    return &cover->values[y - cover->tile.y][x - cover->tile.x];
}

/* `kind` equals region.kind. It is passed as a constant so that each shape gets its own loop. */
SPECIALISED void cover_shape(struct tile_cover *cover, struct rect part, struct region region,
                             enum region_kind kind)
{
    region.kind = kind;
    for (int y = part.y; y < part.y + part.height; y++) {
        float *row = cover_at(cover, part.x, y);
        for (int i = 0; i < part.width; i++) {
            const float own = kind == REGION_SOLID ? 1 : region_coverage(&region, part.x + i, y);
            row[i] = MAX(row[i], own);
        }
    }
}

SPECIALISED bool covers_whole(const struct region *region, struct rect part, struct rect tile)
{
    if (part.width < tile.width || part.height < tile.height || region->kind == REGION_POLYGON)
        return false;
    return region->kind == REGION_SOLID || region_covers_corners(region, tile);
}

/* Covers the pixels of `part` that are inside the polygon. */
SPECIALISED void cover_inside(struct tile_cover *cover, struct rect part, const struct edge *edges,
                              int count)
{
    int16_t changes[TILE_HEIGHT][TILE_WIDTH + 1] = {0}; /* Of the winding, along each row. */
    for (const struct edge *edge = edges; edge < edges + count; edge++) {
        for (int y = MAX(edge->first_row, part.y); y < MIN(edge->end_row, part.y + part.height);
             y++) {
            const double first = floor(edge_crossing(edge, y)) + 1 - part.x;
            int16_t *change = &changes[y - part.y][(int)CLAMP(first, 0, part.width)];
            *change = (int16_t)(*change + edge_winding(edge));
        }
    }
    for (int j = 0; j < part.height; j++) {
        float *row = cover_at(cover, part.x, part.y + j);
        for (int i = 0, winding = 0; i < part.width; i++) {
            winding += changes[j][i];
            row[i] = winding ? 1 : row[i];
        }
    }
}

/* Covers those that are near its outline. Returns how many distances that took. */
SPECIALISED size_t cover_outline(struct tile_cover *cover, struct rect part, struct region region,
                                 const struct edge *edges)
{
    double nearest[TILE_HEIGHT][TILE_WIDTH];
    size_t tests = 0;
    for (int e = 0; e < region.edge_count; e++) {
        if (!edge_may_reach(&edges[e], &region, part))
            continue;
        for (int j = 0; tests == 0 && j < TILE_HEIGHT; j++)
            for (int i = 0; i < TILE_WIDTH; i++)
                nearest[j][i] = INFINITY;
        const struct edge edge = edges[e];
        const struct rect near = rect_overlap(edge.near, part);
        for (int y = near.y; y < near.y + near.height; y++) {
            double *row = &nearest[y - part.y][near.x - part.x];
            for (int i = 0; i < near.width; i++) {
                const double squared = edge_distance_squared(&edge, near.x + i, y);
                row[i] = MIN(row[i], squared);
            }
        }
        tests += (size_t)near.width * (size_t)near.height;
    }
    for (int j = 0; tests > 0 && j < part.height; j++) {
        float *row = cover_at(cover, part.x, part.y + j);
        for (int i = 0; i < part.width; i++) {
            const float own = region_fade(&region, sqrt(nearest[j][i]));
            row[i] = MAX(row[i], own);
        }
    }
    return tests;
}

/* Returns roughly how many steps that took. */
SPECIALISED size_t cover_region(struct tile_cover *cover, struct rect part,
                                const struct coverage *coverage, const struct region *region)
{
    const size_t pixels = (size_t)part.width * (size_t)part.height;
    if (region->kind == REGION_POLYGON) {
        const struct edge *edges = coverage->edges + region->first_edge;
        cover_inside(cover, part, edges, region->edge_count);
        return pixels + (size_t)region->edge_count * (size_t)part.height +
               cover_outline(cover, part, *region, edges);
    }
    if (region->kind == REGION_SOLID)
        cover_shape(cover, part, *region, REGION_SOLID);
    else if (region->kind == REGION_RECT)
        cover_shape(cover, part, *region, REGION_RECT);
    else if (region->kind == REGION_RAMP)
        cover_shape(cover, part, *region, REGION_RAMP);
    else
        cover_shape(cover, part, *region, REGION_ELLIPSE);
    return pixels;
}

/* One row of the mask, at the tile's columns. */
SPECIALISED void read_mask_row(float *restrict out, const struct cpu_pass *call, struct rect tile,
                               int y, int depth)
{
    const uint8_t *row = image_row(&call->mask, y);
    const struct mask_tap *taps = call->pass->mix.coverage.mask_columns + tile.x;
    if (call->mask.shape.width == call->target.shape.width) {
        for (int i = 0; i < tile.width; i++)
            out[i] = (float)read_sample(row, tile.x + i, depth);
        return;
    }
    for (int i = 0; i < tile.width; i++)
        out[i] = mask_between((float)read_sample(row, taps[i].index, depth),
                              (float)read_sample(row, taps[i].next, depth), taps[i].share);
}

SPECIALISED void cover_by_mask(struct tile_cover *cover, const struct cpu_pass *call)
{
    const struct rect tile = cover->tile;
    const struct mask_curve curve = call->pass->mix.coverage.mask_curve;
    /* One row of the mask may serve several of the tile's, so the last even and the last odd row
     * are kept. */
    float rows[2][TILE_WIDTH];
    int held[2] = {-1, -1};
    /* The OR and the AND of the covers' bits. No cover below 1 has all the bits of 1. */
    uint32_t any = 0, all = bits_of_float(1);
    for (int j = 0; j < tile.height; j++) {
        const struct mask_tap tap = call->pass->mix.coverage.mask_rows[tile.y + j];
        for (int y = tap.index; y <= tap.next; y++) {
            if (held[y % 2] != y)
                WITH_DEPTH(call->mask.shape, read_mask_row, rows[y % 2], call, tile, y);
            held[y % 2] = y;
        }
        const float *first = rows[tap.index % 2], *next = rows[tap.next % 2];
        float *row = cover->values[j];
        for (int i = 0; i < tile.width; i++)
            row[i] = mask_cover(mask_between(first[i], next[i], tap.share), curve);
        /* GCC vectorises neither loop if they are joined. */
        for (int i = 0; i < tile.width; i++) {
            any |= bits_of_float(row[i]);
            all &= bits_of_float(row[i]);
        }
    }
    cover->extent = all == bits_of_float(1) ? COVER_WHOLE : any ? COVER_PART : COVER_NONE;
}

/* Before any inversion. False if the job was stopped. */
SPECIALISED bool cover_tile(struct tile_cover *cover, const struct cpu_pass *call, struct rect tile)
{
    const struct coverage *coverage = &call->pass->mix.coverage;
    cover->tile = tile;
    cover->extent = COVER_NONE;
    if (coverage->mask_rows)
        cover_by_mask(cover, call);
    if (coverage->region_count == 0)
        return true;
    const uint32_t *list = coverage->cell_starts + coverage_cell(coverage, tile.x, tile.y);
    struct pace pace = {call->work, 0};
    for (uint32_t i = list[0]; i < list[1] && cover->extent != COVER_WHOLE; i++) {
        const struct region *region = &coverage->regions[coverage->cell_regions[i]];
        const struct rect part = rect_overlap(region->bounds, tile);
        if (rect_is_empty(part))
            continue;
        if (cover->extent == COVER_NONE)
            memset(cover->values, 0, sizeof cover->values);
        cover->extent = covers_whole(region, part, tile) ? COVER_WHOLE : COVER_PART;
        if (cover->extent == COVER_PART &&
            !pace_continue(&pace, 4 * cover_region(cover, part, coverage, region)))
            return false;
    }
    return true;
}
