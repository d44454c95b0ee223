#include "filter/planner/mosaic.h"

#include <stdlib.h>

#include "filter/plan/mosaic.h"
#include "filter/planner/mixing.h"

static int64_t pixels_in(struct rect rect)
{
    return rect_is_empty(rect) ? 0 : (int64_t)rect.width * rect.height;
}

bool mosaic_can_hide(struct rect box)
{
    return pixels_in(box) >= MOSAIC_LEAST_PIXELS;
}

struct candidate {
    int64_t pixels;
    int region;
};

static int largest_first(const void *a, const void *b)
{
    const struct candidate *first = a, *second = b;
    if (first->pixels != second->pixels)
        return first->pixels > second->pixels ? -1 : 1;
    return first->region - second->region;
}

/* The first of the boxes chosen so far that holds over half of `box`, or MOSAIC_NO_BOX. Such a one
 * holds its centre, so the coverage lists its region there. */
static uint16_t box_around(struct rect box, const struct coverage *coverage,
                           const struct rect *boxes, const uint16_t *box_of_region)
{
    const uint32_t *list = coverage->cell_starts +
                           coverage_cell(coverage, box.x + box.width / 2, box.y + box.height / 2);
    uint16_t found = MOSAIC_NO_BOX;
    for (uint32_t i = list[0]; i < list[1]; i++) {
        const uint16_t other = box_of_region[coverage->cell_regions[i]];
        if (other < found && 2 * pixels_in(rect_overlap(box, boxes[other])) > pixels_in(box))
            found = other;
    }
    return found;
}

/* If each of many slightly shifted regions showed its own means, together they would show a sliding
 * mean, which can be deconvolved; and a small region would show finer detail of a large one around
 * it. So a region that lies mostly within a larger one's box shows that box's means instead.
 * Returns the number of boxes, or 0 on failure. */
static int choose_boxes(struct planner *planner, const struct coverage_draft *draft,
                        struct rect *boxes, uint16_t *box_of_region, struct error *error)
{
    const size_t count = (size_t)draft->coverage.region_count;
    struct candidate *order = planner_host_block(planner, count * sizeof *order, error);
    if (!order)
        return 0;
    for (size_t i = 0; i < count; i++) {
        order[i] = (struct candidate){pixels_in(draft->facts[i].box), (int)i};
        box_of_region[i] = MOSAIC_NO_BOX;
    }
    qsort(order, count, sizeof *order, largest_first);
    uint16_t chosen = 0;
    for (const struct candidate *next = order; next < order + count; next++) {
        if (!planner_continue(planner, error))
            return 0;
        const struct rect box = draft->facts[next->region].box;
        const uint16_t around = box_around(box, &draft->coverage, boxes, box_of_region);
        box_of_region[next->region] = around == MOSAIC_NO_BOX ? chosen : around;
        if (around == MOSAIC_NO_BOX)
            boxes[chosen++] = box;
    }
    return chosen;
}

bool mosaic_lower(struct planner *planner, const struct coverage_draft *coverage, bool smooth,
                  struct error *error)
{
    const size_t count = (size_t)coverage->coverage.region_count;
    struct rect *boxes = planner_table(planner, count, sizeof *boxes, error);
    uint16_t *box_of_region =
        boxes ? planner_table(planner, count, sizeof *box_of_region, error) : NULL;
    if (!box_of_region)
        return false;
    const struct picture base = planner_current(planner);
    struct pass means = planner_pass(planner, PRIMITIVE_CELL_MEANS);
    means.cell_means.boxes = boxes;
    means.target.width = MOSAIC_CELLS;
    means.target.height = choose_boxes(planner, coverage, boxes, box_of_region, error);
    return means.target.height > 0 && planner_add(planner, &means, error) &&
           mix_mosaic(planner, base, (struct mosaic){boxes, box_of_region, smooth}, coverage,
                      error);
}
