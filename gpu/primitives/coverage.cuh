/* The coverage of a mix. A warp takes WARP x ROWS pixels, and each lane a column of them.
 *
 * Each lane tests one region, or one edge, against the warp's pixels. A ballot collects those that
 * matter there, and every lane then evaluates each of them. */
#pragma once

#include "gpu/primitives/pixels.cuh"

constexpr int ROWS = 4;
static_assert(WARP <= MIX_TILE_WIDTH && ROWS <= MIX_TILE_HEIGHT, "one cell serves a warp");

/* Calls use(i) for each i from `first` up to `end` for which matters(i). A whole warp must call. */
template <typename Matters, typename Use>
DEVICE_INLINE void for_each_that_matters(int first, int end, Matters matters, Use use)
{
    for (; first < end; first += WARP) {
        const int own = first + threadIdx.x;
        for (unsigned set = __ballot_sync(WHOLE_WARP, own < end && matters(own)); set;
             set &= set - 1)
            use(first + __ffs(set) - 1);
    }
}

DEVICE_INLINE void cover_polygon(float (&cover)[ROWS], const region &region, const edge *edges,
                                 rect patch)
{
    const int x = patch.x + threadIdx.x;
    int windings[ROWS] = {};
    const auto crosses = [&](int i) {
        return edges[i].first_row < patch.y + ROWS && edges[i].end_row > patch.y;
    };
    for_each_that_matters(0, region.edge_count, crosses, [&](int i) {
        const edge &edge = edges[i];
#pragma unroll
        for (int j = 0; j < ROWS; j++) {
            const int y = patch.y + j;
            if (y >= edge.first_row && y < edge.end_row && x > edge_crossing(&edge, y))
                windings[j] += edge_winding(&edge);
        }
    });

    double nearest[ROWS];
#pragma unroll
    for (int j = 0; j < ROWS; j++)
        nearest[j] = windings[j] ? 0 : INFINITY;
    const auto reaches = [&](int i) { return edge_may_reach(&edges[i], &region, patch); };
    for_each_that_matters(0, region.edge_count, reaches, [&](int i) {
#pragma unroll
        for (int j = 0; j < ROWS; j++)
            nearest[j] = fmin(nearest[j], edge_distance_squared(&edges[i], x, patch.y + j));
    });
#pragma unroll
    for (int j = 0; j < ROWS; j++)
        if (nearest[j] < INFINITY && rect_holds(region.bounds, x, patch.y + j))
            cover[j] =
                nearest[j] == 0 ? 1 : fmaxf(cover[j], region_fade(&region, sqrt(nearest[j])));
}

/* Raises `cover` to that of one region. A whole warp must call. */
DEVICE_INLINE void cover_by_region(float (&cover)[ROWS], const coverage &coverage, int index,
                                   rect patch)
{
    const region &region = coverage.regions[index];
    if (region.kind == REGION_POLYGON)
        return cover_polygon(cover, region, coverage.edges + region.first_edge, patch);
    const int x = patch.x + threadIdx.x;
#pragma unroll
    for (int j = 0; j < ROWS; j++)
        if (cover[j] < 1 && rect_holds(region.bounds, x, patch.y + j))
            cover[j] = region.kind == REGION_SOLID
                           ? 1
                           : fmaxf(cover[j], region_coverage(&region, x, patch.y + j));
}

/* Calls use(index) for each region whose bounds meet the patch. A whole warp must call. */
template <typename Use>
DEVICE_INLINE void for_each_region(const coverage &coverage, rect patch, Use use)
{
    const uint32_t *list = coverage.cell_starts + coverage_cell(&coverage, patch.x, patch.y);
    const auto meets = [&](int i) {
        return !rect_is_empty(
            rect_overlap(coverage.regions[coverage.cell_regions[i]].bounds, patch));
    };
    for_each_that_matters((int)list[0], (int)list[1], meets,
                          [&](int i) { use(coverage.cell_regions[i]); });
}

/* `x` and `ys` are this lane's pixels, moved inside the target. */
template <typename Sample>
DEVICE_INLINE void cover_by_mask(float (&cover)[ROWS], const coverage &coverage, const image &mask,
                                 int x, const int (&ys)[ROWS])
{
    const mask_tap across = coverage.mask_columns[x];
    const auto along_row = [&](int y) {
        const auto *row = reinterpret_cast<const Sample *>(row_at(mask, y));
        return mask_between(as_float(row[across.index]), as_float(row[across.next]), across.share);
    };
    /* Each row of the mask that two of the target's need is read once. */
    mask_tap held = {-1, -1, 0};
    float first = 0, next = 0;
#pragma unroll
    for (int j = 0; j < ROWS; j++) {
        const mask_tap down = coverage.mask_rows[ys[j]];
        if (down.index != held.index)
            first = down.index == held.next ? next : along_row(down.index);
        if (down.next != held.next)
            next = down.next == down.index ? first : along_row(down.next);
        held = down;
        cover[j] = mask_cover(mask_between(first, next, down.share), coverage.mask_curve);
    }
}
