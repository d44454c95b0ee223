/* Builds the coverage of a mix. The plan owns its tables, and functions that take `error` fail
 * as planner_table() does. */
#pragma once

#include "filter/planner/planner.h"
#include "filter/planner/polygon.h"

enum { COVERAGE_MAX_REGIONS = 4096 };

/* What is known of a region beyond what the back ends need. */
struct region_facts {
    struct rect box; /* Its bounding box, grown and clipped, but without its feather. */
    bool found;      /* These two are its outline's. */
    float confidence;
};

/* A coverage while its tables may still be written. Zeroed, it covers nothing. */
struct coverage_draft {
    struct coverage coverage;
    struct picture mask; /* If coverage.mask_rows is set. */
    struct region *regions;
    struct region_facts *facts; /* For each region. */
    struct edge *edges;
    int edge_count;
    int wasted_tests; /* See polygon_place(). */
};

/* Makes room for so many regions, and so many corners in all. */
bool coverage_start(struct planner *planner, struct coverage_draft *draft, int regions, int corners,
                    struct error *error);

/* False, adding nothing, if the region would not wholly cover any pixel of the image; or, for a
 * ramp, not cover any at all. */
bool coverage_add(struct coverage_draft *draft, const struct outline *outline, struct shape image);

/* After the last region. Also fails with ERROR_IMAGE_TOO_LARGE if they would take too long. */
bool coverage_index(struct planner *planner, struct coverage_draft *draft, struct shape image,
                    struct error *error);

/* Where each column and each row of the current picture lies in one that is stretched over it. */
bool mask_stretch(struct planner *planner, struct shape mask, const struct mask_tap **columns,
                  const struct mask_tap **rows, struct error *error);

/* Stretches a picture of one channel over the planner's current picture. If it is `doubled`,
 * whatever it half covers, after any inversion, is wholly covered. */
bool coverage_set_mask(struct planner *planner, struct coverage_draft *draft, struct picture mask,
                       bool doubled, struct error *error);

/* Reads the mask as a depth map, which covers a pixel the more, the further it is from `focus`. */
void coverage_set_focus(struct coverage_draft *draft, double focus);

typedef bool region_test(const struct region_facts *region, const void *context);

/* How many of its regions pass the test. */
int coverage_count(const struct coverage_draft *draft, region_test *test, const void *context);

/* Makes two indexed coverages from one. The first has its mask and the regions that pass the test,
 * and the second has the other regions. */
bool coverage_split(struct planner *planner, const struct coverage_draft *draft, region_test *test,
                    const void *context, struct coverage_draft *passed,
                    struct coverage_draft *failed, struct error *error);

/* Makes a copy with no feather on any region. */
bool coverage_unfeathered(struct planner *planner, const struct coverage_draft *draft,
                          struct coverage_draft *copy, struct error *error);

/* Whether a region that is no polygon wholly covers the image, before any inversion. */
bool coverage_has_whole_image(const struct coverage *coverage, struct shape image);

/* Whether it is the same everywhere: 1 if it is inverted, and otherwise 0. */
static inline bool coverage_is_flat(const struct coverage_draft *draft)
{
    return draft->coverage.region_count == 0 && !draft->coverage.mask_rows;
}
