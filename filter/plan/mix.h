/* PRIMITIVE_MIX: two pictures combined pixel by pixel, by how much regions and a mask cover each.
 * The functions are compiled as they stand for the host and the device, as arithmetic.h is. */
#pragma once

#include <math.h>

#include "core/image.h"

C_API_BEGIN

enum region_kind {
    REGION_SOLID, /* It covers exactly its bounds. */
    REGION_RECT,
    REGION_ELLIPSE,
    REGION_POLYGON,
    REGION_RAMP, /* Its cover rises from 0 at its centre, by its slope for each pixel. */
};

/* Positions are doubles, because floats misplace the outline of a large shape. */
struct region {
    struct rect bounds; /* Within the image; this region covers no pixel outside it. */
    enum region_kind kind;
    int first_edge, edge_count; /* A polygon's. */
    double centre_x, centre_y, half_width, half_height;
    double grow, feather;
    double slope_x, slope_y; /* A ramp's. */
};

/* One side of a polygon, from (x, y) to (x + dx, y + dy). */
struct edge {
    struct rect near;       /* Outside this, it is too far away to grow or feather a pixel. */
    int first_row, end_row; /* The rows whose centres it crosses. */
    double x, y, dx, dy;
    double slope, inverse_square; /* dx / dy and 1 / (dx^2 + dy^2), or 0 for a division by 0. */
};

/* Where a column or a row of the target lies in the mask: `share` of the way from one to the next.
 */
struct mask_tap {
    int32_t index, next;
    float share;
};

/* A mask's level covers a pixel by |level - focus| * gain - bias, clamped to 0..1. */
struct mask_curve {
    float gain, bias, focus;
};

/* The largest tile that may use the list of one cell. */
enum { MIX_TILE_WIDTH = 128, MIX_TILE_HEIGHT = 32 };

/* A pixel's coverage is the greatest of its regions' and its mask's, or if `invert` 1 minus that.
 */
struct coverage {
    const struct region *regions;
    const struct edge *edges;
    int region_count;
    /* The image is cut into square cells. Each lists the regions that a tile can meet if its top
     * left pixel is in that cell: those from cell_starts[cell] up to the next cell's start. */
    const uint32_t *cell_starts;
    const uint16_t *cell_regions;
    int cell_shift, cell_columns;
    const struct mask_tap *mask_columns, *mask_rows; /* NULL with no mask, which has one channel. */
    struct mask_curve mask_curve;
    bool invert;
    float boost;            /* Last, so many times the coverage is added to it, up to a sum of 1. */
    double tests_per_pixel; /* Of regions and edges, on average. For scheduling only. */
};

/* What a mix makes of its source and its *base*, which is the pass's second source. */
enum blend {
    BLEND_REPLACE, /* The source where it is covered, and the base elsewhere; premultiplied. */
    BLEND_OVER,    /* Porter-Duff. The source is placed, and must lie under all that is covered. */
    /* As BLEND_REPLACE, but the source is a picture of cell means, which mosaic.h paints over the
     * regions. There is no mask or inversion, and all three pictures have the same layout. */
    BLEND_MOSAIC,
    BLEND_CLEAR,        /* The base, with no colour where it is wholly clear. It has alpha. */
    BLEND_MARK,         /* A grey base, made white wherever BLEND_OVER would show the source. */
    BLEND_WEIGH_COLOUR, /* The source, with its alpha times the coverage. */
    BLEND_WEIGH_ALPHA,  /* The source's alpha as grey, with the coverage as alpha. */
    BLEND_STRENGTH,     /* strength_of_coverage(), as grey. */
    BLEND_AS_ALPHA,     /* The base, with the source's grey as alpha. */
    BLEND_BASE_EXCESS,  /* The base's colour less the source's, with the base's alpha. */
    BLEND_SOURCE_EXCESS,
};

/* Levels on the target's scale. The pictures of a mix may differ in depth and channels: grey is
 * read as three equal colours, and a missing alpha as the top level. */
struct rgba {
    float values[4];
};

struct mosaic {
    const struct rect *boxes;      /* Where each row of means was taken. */
    const uint16_t *box_of_region; /* Whose means each region shows. */
    bool smooth;
};

struct mix {
    enum blend blend;
    struct coverage coverage;
    float opacity; /* Multiplies the coverage. */
    int left, top; /* Where the source's first pixel lies in the target. */
    bool is_fill;  /* `colour` stands in for the source. It does for a missing base, too. */
    struct rgba colour;
    struct mosaic mosaic; /* For BLEND_MOSAIC. */
};

/* Whether the target is the base wherever nothing is covered. */
SHARED_INLINE bool blend_keeps_base(enum blend blend)
{
    return blend == BLEND_REPLACE || blend == BLEND_OVER || blend == BLEND_MOSAIC ||
           blend == BLEND_MARK;
}

SHARED_INLINE int coverage_cell(const struct coverage *coverage, int x, int y)
{
    return (y >> coverage->cell_shift) * coverage->cell_columns + (x >> coverage->cell_shift);
}

/* The cover of a pixel at this distance outside a region. */
SHARED_INLINE float region_fade(const struct region *region, double distance)
{
    distance -= region->grow;
    if (distance <= 0)
        return 1;
    return distance < region->feather ? (float)(1 - distance / region->feather) : 0;
}

/* The cover of pixel (x, y) by a region that is no polygon. */
SHARED_INLINE float region_coverage(const struct region *region, int x, int y)
{
    if (region->kind == REGION_RAMP) {
        const float rise = (float)((x + 0.5 - region->centre_x) * region->slope_x +
                                   (y + 0.5 - region->centre_y) * region->slope_y);
        return CLAMP(rise, 0.0F, 1.0F);
    }
    double dx = fabs(x + 0.5 - region->centre_x), dy = fabs(y + 0.5 - region->centre_y);
    if (region->kind == REGION_ELLIPSE) {
        dx /= region->half_width;
        dy /= region->half_height;
        const double shorter = MIN(region->half_width, region->half_height);
        return region_fade(region, (sqrt(dx * dx + dy * dy) - 1) * shorter);
    }
    dx = MAX(dx - region->half_width, 0.0);
    dy = MAX(dy - region->half_height, 0.0);
    return region_fade(region, sqrt(dx * dx + dy * dy));
}

/* Whether a region that is no polygon wholly covers every pixel of `area`. Such regions are
 * convex, so its corners tell. */
SHARED_INLINE bool region_covers_corners(const struct region *region, struct rect area)
{
    const int right = area.x + area.width - 1, bottom = area.y + area.height - 1;
    return region_coverage(region, area.x, area.y) == 1 &&
           region_coverage(region, right, area.y) == 1 &&
           region_coverage(region, area.x, bottom) == 1 &&
           region_coverage(region, right, bottom) == 1;
}

/* A pixel is inside a polygon unless the windings of the edges that cross its row to its left add
 * up to 0. Otherwise its cover is region_fade() of the distance to the nearest edge.
 *
 * The edge crosses row `y` to the left of the pixels whose x is greater than this. */
SHARED_INLINE double edge_crossing(const struct edge *edge, int y)
{
    return edge->x + (y + 0.5 - edge->y) * edge->slope - 0.5;
}

SHARED_INLINE int edge_winding(const struct edge *edge)
{
    return edge->dy > 0 ? 1 : -1;
}

SHARED_INLINE double edge_distance_squared(const struct edge *edge, int x, int y)
{
    const double dx = x + 0.5 - edge->x, dy = y + 0.5 - edge->y;
    const double along = (dx * edge->dx + dy * edge->dy) * edge->inverse_square;
    const double t = along < 0 ? 0 : along > 1 ? 1 : along;
    const double off_x = dx - t * edge->dx, off_y = dy - t * edge->dy;
    return off_x * off_x + off_y * off_y;
}

/* False only if the edge is too far from every pixel of `part` to cover it. */
SHARED_INLINE bool edge_may_reach(const struct edge *edge, const struct region *region,
                                  struct rect part)
{
    const double reach = region->grow + region->feather + (part.width + part.height) * 0.5 + 1;
    return !rect_is_empty(rect_overlap(edge->near, part)) &&
           edge_distance_squared(edge, part.x + part.width / 2, part.y + part.height / 2) <=
               reach * reach;
}

/* A mask is read along its rows first, and then between two rows. */
SHARED_INLINE float mask_between(float first, float next, float share)
{
    return first + share * (next - first);
}

SHARED_INLINE float mask_cover(float level, struct mask_curve curve)
{
    const float cover = fabsf(level - curve.focus) * curve.gain - curve.bias;
    const float at_least_0 = cover > 0 ? cover : 0;
    return at_least_0 < 1 ? at_least_0 : 1;
}

/* The coverage of a pixel that its regions and its mask cover by `own`. */
SHARED_INLINE float final_coverage(float own, bool invert, float boost)
{
    const float cover = invert ? 1 - own : own, boosted = cover + boost * cover;
    return boosted < 1 ? boosted : 1;
}

enum { FULL_STRENGTH = 65535 };

/* A coverage as a 16-bit level, before quantise(). The square root keeps small ones precise, since
 * a sigma of 1000 may multiply them. Only a coverage of 0 gives 0. */
SHARED_INLINE float strength_of_coverage(float coverage)
{
    const float strength = sqrtf(coverage) * (float)FULL_STRENGTH, least = coverage > 0 ? 1.0F : 0;
    return strength > least ? strength : least;
}

SHARED_INLINE float coverage_of_strength(int strength)
{
    const float root = (float)strength / (float)FULL_STRENGTH;
    return root * root;
}

/* What brings a picture's samples to the target's scale. */
SHARED_INLINE float mix_scale(struct shape picture, struct shape target)
{
    return (float)shape_top(target) / (float)shape_top(picture);
}

/* Coverage 0 and 1 give the base and the source bit for bit. */
SHARED_INLINE struct rgba blend_replace(struct rgba base, struct rgba source, float coverage,
                                        bool has_alpha)
{
    float share = coverage;
    if (has_alpha) {
        const float over = coverage * source.values[3];
        base.values[3] = (1 - coverage) * base.values[3] + over;
        share = base.values[3] > 0 ? over / base.values[3] : coverage;
    }
    for (int c = 0; c < 3; c++)
        base.values[c] += share * (source.values[c] - base.values[c]);
    return base;
}

/* The target's pixel, before quantise(). `has_alpha` and `top` are the target's. */
SHARED_INLINE struct rgba blend_pixel(enum blend blend, struct rgba base, struct rgba source,
                                      float coverage, bool has_alpha, float top)
{
    switch (blend) {
    case BLEND_OVER:
        coverage *= source.values[3] / top;
        source.values[3] = top;
        return blend_replace(base, source, coverage, has_alpha);
    case BLEND_CLEAR:
        for (int c = 0; c < 3; c++)
            base.values[c] = base.values[3] > 0 ? base.values[c] : 0;
        return base;
    case BLEND_MARK:
        base.values[0] = coverage * source.values[3] > 0 ? top : base.values[0];
        return base;
    case BLEND_WEIGH_COLOUR:
        source.values[3] *= coverage;
        return source;
    case BLEND_WEIGH_ALPHA:
        source.values[0] = source.values[3];
        source.values[3] = coverage * top;
        return source;
    case BLEND_STRENGTH:
        source.values[0] = strength_of_coverage(coverage);
        return source;
    case BLEND_AS_ALPHA:
        base.values[3] = source.values[0];
        return base;
    case BLEND_BASE_EXCESS:
    case BLEND_SOURCE_EXCESS:
        for (int c = 0; c < 3; c++)
            base.values[c] =
                (base.values[c] - source.values[c]) * (blend == BLEND_BASE_EXCESS ? 1.0F : -1.0F);
        return base;
    default:
        return blend_replace(base, source, coverage, has_alpha);
    }
}

C_API_END
