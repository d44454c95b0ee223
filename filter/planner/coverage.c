/* With more than a few regions, the image is cut into *cells*, each with a list of the regions that
 * reach it. A back end's tile then tests only those of its own cell. */
#include "filter/planner/coverage.h"

/* Twice the cost of the greatest number of regions, each as large as the image. */
#define MAX_TESTS_PER_PIXEL (2.0 * COVERAGE_MAX_REGIONS)

enum {
    FEW_REGIONS = 32, /* A GPU warp tests this many at once, so they need only one cell. */
    LEAST_CELL_SHIFT = 7,
    WHOLE_IMAGE_SHIFT = 16,
    MAX_LISTED = 1 << 17, /* In all cells together. */
};

bool coverage_start(struct planner *planner, struct coverage_draft *draft, int regions, int corners,
                    struct error *error)
{
    if (regions > 0)
        draft->facts = planner_host_block(planner, (size_t)regions * sizeof *draft->facts, error);
    if (regions > 0 && draft->facts)
        draft->regions = planner_table(planner, (size_t)regions, sizeof *draft->regions, error);
    if (corners > 0 && draft->regions)
        draft->edges = planner_table(planner, (size_t)corners, sizeof *draft->edges, error);
    draft->coverage.regions = draft->regions;
    draft->coverage.edges = draft->edges;
    return (regions == 0 || draft->regions) && (corners == 0 || draft->edges);
}

/* Shrinks the bounds of a hard-edged rectangle to exactly the pixels that it covers. They may be a
 * pixel too large on each side. (x, y) is any covered pixel. */
static void make_solid(struct region *region, int x, int y)
{
    const struct rect loose = region->bounds;
    int left = loose.x, right = loose.x + loose.width - 1;
    int top = loose.y, bottom = loose.y + loose.height - 1;
    left += region_coverage(region, left, y) == 0;
    right -= region_coverage(region, right, y) == 0;
    top += region_coverage(region, x, top) == 0;
    bottom -= region_coverage(region, x, bottom) == 0;
    region->bounds = (struct rect){left, top, right - left + 1, bottom - top + 1};
    region->kind = REGION_SOLID;
}

/* The bounds of the pixels within `margin` of a rectangle or an ellipse. An ellipse's margin is
 * this wide on its shorter axis, and wider in proportion on the longer. */
static struct rect pixels_within(double margin, const struct region *region, struct shape image)
{
    const double spread = margin / MIN(region->half_width, region->half_height);
    const bool ellipse = region->kind == REGION_ELLIPSE;
    const double reach_x = region->half_width + (ellipse ? spread * region->half_width : margin);
    const double reach_y = region->half_height + (ellipse ? spread * region->half_height : margin);
    const double x = region->centre_x, y = region->centre_y;
    return pixels_between(x - reach_x, y - reach_y, x + reach_x, y + reach_y, image);
}

static struct rect box_of(const struct region *region, const struct outline *outline,
                          struct shape image)
{
    if (region->kind == REGION_SOLID || region->kind == REGION_RAMP)
        return region->bounds;
    if (region->kind != REGION_POLYGON)
        return pixels_within(region->grow, region, image);
    const double grow = outline->grow, x = outline->x, y = outline->y;
    return pixels_between(x - grow, y - grow, x + outline->width + grow, y + outline->height + grow,
                          image);
}

/* A rectangle or an ellipse holds a pixel if it holds the one nearest to its centre. */
static bool place_in_box(struct region *region, const struct outline *outline, struct shape image)
{
    region->half_width = outline->width / 2;
    region->half_height = outline->height / 2;
    const double x = region->centre_x = outline->x + region->half_width;
    const double y = region->centre_y = outline->y + region->half_height;
    const int nearest_x = pixel_at(x, image.width), nearest_y = pixel_at(y, image.height);
    struct region unfeathered = *region;
    unfeathered.feather = 0;
    if (region_coverage(&unfeathered, nearest_x, nearest_y) == 0)
        return false;

    const double margin = region->grow + region->feather;
    region->bounds = pixels_within(margin, region, image);
    if (region->kind != REGION_ELLIPSE && margin == 0)
        make_solid(region, nearest_x, nearest_y);
    return true;
}

/* A ramp is highest at a corner of the image. Its bounds reach from there to where it falls to 0
 * along the image's two sides. */
static bool place_ramp(struct region *region, const struct outline *outline, struct shape image)
{
    const double square = outline->width * outline->width + outline->height * outline->height;
    region->centre_x = outline->x;
    region->centre_y = outline->y;
    region->slope_x = outline->width / square;
    region->slope_y = outline->height / square;
    const int x = region->slope_x > 0 ? image.width - 1 : 0;
    const int y = region->slope_y > 0 ? image.height - 1 : 0;
    const double rise =
        (x + 0.5 - outline->x) * region->slope_x + (y + 0.5 - outline->y) * region->slope_y;
    if (region_coverage(region, x, y) == 0)
        return false;
    const double reach_x = region->slope_x == 0 ? image.width : rise / fabs(region->slope_x);
    const double reach_y = region->slope_y == 0 ? image.height : rise / fabs(region->slope_y);
    region->bounds = pixels_between(x + 0.5 - reach_x, y + 0.5 - reach_y, x + 0.5 + reach_x,
                                    y + 0.5 + reach_y, image);
    return true;
}

bool coverage_add(struct coverage_draft *draft, const struct outline *outline, struct shape image)
{
    struct region region = {.kind = outline->kind,
                            .first_edge = draft->edge_count,
                            .grow = outline->grow,
                            .feather = outline->feather};
    const bool placed =
        region.kind == REGION_POLYGON
            ? polygon_place(&region, draft->edges + draft->edge_count, outline, image,
                            &draft->wasted_tests)
            : (region.kind == REGION_RAMP ? place_ramp : place_in_box)(&region, outline, image);
    if (!placed)
        return false;
    draft->edge_count += region.edge_count;
    draft->facts[draft->coverage.region_count] =
        (struct region_facts){box_of(&region, outline, image), outline->found, outline->confidence};
    draft->regions[draft->coverage.region_count++] = region;
    return true;
}

static double area_of(struct rect rect)
{
    return (double)rect.width * rect.height;
}

/* Roughly what a region costs a back end, in computations of a distance. */
static double tests_of(const struct region *region, const struct edge *edges)
{
    const double margin = 2 * (region->grow + region->feather) + MIX_TILE_HEIGHT;
    double tests = area_of(region->bounds) * (1 + region->edge_count / 128.0);
    for (int i = region->first_edge; i < region->first_edge + region->edge_count; i++) {
        const struct rect near = edges[i].near;
        tests += MIN(area_of(near), margin * (near.width + near.height)) +
                 (edges[i].end_row - edges[i].first_row) * (region->bounds.width / 8.0);
    }
    return tests;
}

/* The cells that must list the region: those that hold the top left pixel of a tile that overlaps
 * it. */
static struct rect cells_of(const struct region *region, int shift)
{
    const struct rect bounds = region->bounds;
    const int left = MAX(bounds.x - MIX_TILE_WIDTH + 1, 0) >> shift;
    const int top = MAX(bounds.y - MIX_TILE_HEIGHT + 1, 0) >> shift;
    return (struct rect){left, top, ((bounds.x + bounds.width - 1) >> shift) - left + 1,
                         ((bounds.y + bounds.height - 1) >> shift) - top + 1};
}

static size_t count_listed(const struct coverage *coverage)
{
    size_t count = 0;
    for (int i = 0; i < coverage->region_count; i++)
        count += (size_t)area_of(cells_of(&coverage->regions[i], coverage->cell_shift));
    return count;
}

/* A counting sort of the regions by cell. With no `listed`, it counts each cell's regions into
 * `ends`. Once those are prefix sums, a second call fills each list backwards, which leaves each
 * entry of `ends` at its list's start. */
static void list_regions(const struct coverage *coverage, uint32_t *ends, uint16_t *listed)
{
    for (int i = coverage->region_count - 1; i >= 0; i--) {
        const struct rect cells = cells_of(&coverage->regions[i], coverage->cell_shift);
        for (int y = cells.y; y < cells.y + cells.height; y++) {
            for (int x = cells.x; x < cells.x + cells.width; x++) {
                uint32_t *end = &ends[y * coverage->cell_columns + x];
                if (listed)
                    listed[--*end] = (uint16_t)i;
                else
                    ++*end;
            }
        }
    }
}

static bool make_cells(struct planner *planner, struct coverage *coverage, struct shape image,
                       struct error *error)
{
    coverage->cell_shift =
        coverage->region_count <= FEW_REGIONS ? WHOLE_IMAGE_SHIFT : LEAST_CELL_SHIFT;
    while (count_listed(coverage) > MAX_LISTED)
        coverage->cell_shift++;
    coverage->cell_columns = ((image.width - 1) >> coverage->cell_shift) + 1;
    const int cells = coverage_cell(coverage, image.width - 1, image.height - 1) + 1;
    uint32_t *starts = planner_table(planner, (size_t)cells + 1, sizeof *starts, error);
    uint16_t *listed =
        starts ? planner_table(planner, count_listed(coverage), sizeof *listed, error) : NULL;
    if (!listed)
        return false;
    list_regions(coverage, starts, NULL);
    for (int cell = 1; cell <= cells; cell++)
        starts[cell] += starts[cell - 1];
    list_regions(coverage, starts, listed);
    coverage->cell_starts = starts;
    coverage->cell_regions = listed;
    return true;
}

bool coverage_index(struct planner *planner, struct coverage_draft *draft, struct shape image,
                    struct error *error)
{
    struct coverage *coverage = &draft->coverage;
    if (coverage->region_count == 0)
        return true;
    double tests = 0;
    struct rect all = coverage->regions[0].bounds;
    for (int i = 0; i < coverage->region_count; i++) {
        tests += tests_of(&coverage->regions[i], coverage->edges);
        all = rect_hull(all, coverage->regions[i].bounds);
    }
    coverage->tests_per_pixel = tests / area_of(all);
    /* The GPU cannot split a pass into less than a few rows, so even one slice of this would hold
     * up other jobs. */
    if (coverage->tests_per_pixel > MAX_TESTS_PER_PIXEL && tests > 1e9)
        return fail_at(error, ERROR_IMAGE_TOO_LARGE, "regions",
                       "about %.0f edges of the polygons pass near each pixel, which is over the "
                       "limit of %.0f; use fewer corners, or less grow and feather",
                       coverage->tests_per_pixel, MAX_TESTS_PER_PIXEL);
    return make_cells(planner, coverage, image, error);
}

int coverage_count(const struct coverage_draft *draft, region_test *test, const void *context)
{
    int count = 0;
    for (int i = 0; i < draft->coverage.region_count; i++)
        count += test(&draft->facts[i], context);
    return count;
}

/* Readies `part` to take some of the draft's regions, whose edges it shares. */
static bool start_part(struct planner *planner, const struct coverage_draft *draft, int regions,
                       struct coverage_draft *part, struct error *error)
{
    part->coverage.region_count = 0;
    part->edges = draft->edges;
    return coverage_start(planner, part, regions, 0, error);
}

static struct region *copy_region(struct coverage_draft *to, const struct coverage_draft *from,
                                  int index)
{
    const int place = to->coverage.region_count++;
    to->facts[place] = from->facts[index];
    to->regions[place] = from->regions[index];
    return &to->regions[place];
}

bool coverage_split(struct planner *planner, const struct coverage_draft *draft, region_test *test,
                    const void *context, struct coverage_draft *passed,
                    struct coverage_draft *failed, struct error *error)
{
    *passed = *draft;
    *failed = (struct coverage_draft){0};
    const int count = draft->coverage.region_count, passes = coverage_count(draft, test, context);
    if (!start_part(planner, draft, passes, passed, error) ||
        !start_part(planner, draft, count - passes, failed, error))
        return false;
    for (int i = 0; i < count; i++)
        copy_region(test(&draft->facts[i], context) ? passed : failed, draft, i);
    return coverage_index(planner, passed, planner->shape, error) &&
           coverage_index(planner, failed, planner->shape, error);
}

/* The regions keep their bounds, and so the draft's index. */
bool coverage_unfeathered(struct planner *planner, const struct coverage_draft *draft,
                          struct coverage_draft *copy, struct error *error)
{
    *copy = *draft;
    if (!start_part(planner, draft, draft->coverage.region_count, copy, error))
        return false;
    for (int i = 0; i < draft->coverage.region_count; i++)
        copy_region(copy, draft, i)->feather = 0;
    return true;
}

bool coverage_has_whole_image(const struct coverage *coverage, struct shape image)
{
    for (int i = 0; i < coverage->region_count; i++) {
        const struct region *region = &coverage->regions[i];
        if (region->kind != REGION_POLYGON && region_covers_corners(region, shape_rect(image)))
            return true;
    }
    return false;
}

static const struct mask_tap *stretch(struct planner *planner, int from, int to,
                                      struct error *error)
{
    struct mask_tap *taps = planner_table(planner, (size_t)to, sizeof *taps, error);
    for (int i = 0; taps && i < to; i++) {
        const double position = CLAMP((i + 0.5) * from / to - 0.5, 0, from - 1);
        const int index = (int)position;
        taps[i] = (struct mask_tap){index, index + (position > index), (float)(position - index)};
    }
    return taps;
}

bool mask_stretch(struct planner *planner, struct shape mask, const struct mask_tap **columns,
                  const struct mask_tap **rows, struct error *error)
{
    *columns = stretch(planner, mask.width, planner->shape.width, error);
    *rows = *columns ? stretch(planner, mask.height, planner->shape.height, error) : NULL;
    return *rows != NULL;
}

/* Each gain is a little high, so that rounding cannot leave a hidden pixel faintly visible. The
 * back ends invert last, so an inverted mask c is doubled as 1 - (2c - 1). */
static struct mask_curve curve_of(struct shape mask, bool doubled, bool inverted)
{
    const float top = (float)shape_top(mask);
    if (!doubled)
        return (struct mask_curve){.gain = 1.000001F / top};
    return (struct mask_curve){.gain = 2.000004F / top, .bias = inverted ? 1.000003F : 0};
}

bool coverage_set_mask(struct planner *planner, struct coverage_draft *draft, struct picture mask,
                       bool doubled, struct error *error)
{
    struct coverage *coverage = &draft->coverage;
    draft->mask = mask;
    coverage->mask_curve = curve_of(mask.shape, doubled, coverage->invert);
    return mask_stretch(planner, mask.shape, &coverage->mask_columns, &coverage->mask_rows, error);
}

void coverage_set_focus(struct coverage_draft *draft, double focus)
{
    struct mask_curve *curve = &draft->coverage.mask_curve;
    curve->focus = (float)(focus * shape_top(draft->mask.shape));
    curve->gain = (float)(curve->gain / MAX(focus, 1 - focus));
}
