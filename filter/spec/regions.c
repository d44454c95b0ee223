#include "filter/spec/regions.h"

#include "filter/plan/arithmetic.h"

enum { X, Y, WIDTH, HEIGHT, SHAPE, FEATHER, MEMBER_COUNT };
enum { SHAPE_RECT, SHAPE_ELLIPSE };
enum { UNITS_PIXELS, UNITS_FRACTION };

#define FARTHEST 1e9

static const struct key members[MEMBER_COUNT] = {
    [X] = {"x", .type = KEY_NUMBER, .presence = KEY_REQUIRED, .min = -FARTHEST, .max = FARTHEST,
           .help = "The left edge."},
    [Y] = {"y", .type = KEY_NUMBER, .presence = KEY_REQUIRED, .min = -FARTHEST, .max = FARTHEST,
           .help = "The top edge."},
    [WIDTH] = {"width", .type = KEY_NUMBER, .presence = KEY_REQUIRED, .above_min = true,
               .max = FARTHEST, .help = "From the left edge to the right."},
    [HEIGHT] = {"height", .type = KEY_NUMBER, .presence = KEY_REQUIRED, .above_min = true,
                .max = FARTHEST, .help = "From the top edge to the bottom."},
    [SHAPE] = {"shape", .type = KEY_CHOICE,
               .choices = CHOICES([SHAPE_RECT] = "rect", [SHAPE_ELLIPSE] = "ellipse"),
               .synonyms = (const struct synonym[]){{"rectangle", "rect"}, {0}},
               .help = "The whole box, or the ellipse that fits in it."},
    [FEATHER] = {"feather", .type = KEY_NUMBER, .max = 1000, .usual_max = 100, .example = "8",
                 .help = "How many pixels outside the region the effect takes to fade away, "
                         "whatever the units."},
};

static const struct key keys[REGIONS_KEY_COUNT] = {
    [REGIONS_LIST] = {"regions", .type = KEY_RECORDS, .presence = KEY_OPTIONAL,
                      .max = COVERAGE_MAX_REGIONS, .members = KEY_LIST(members),
                      .example = "[{\"x\": 10, \"y\": 20, \"width\": 80, \"height\": 60}]",
                      .help = "Confines the step to these parts of the image. An empty list "
                              "covers nothing."},
    [REGIONS_UNITS] = {"units", .type = KEY_CHOICE,
                       .choices = CHOICES([UNITS_PIXELS] = "pixels", [UNITS_FRACTION] = "fraction"),
                       .help = "What the regions are measured in: pixels, which need not be "
                               "whole, or fractions of the image's width and height."},
    [REGIONS_INVERT] = {"invert", .type = KEY_BOOLEAN,
                        .help = "Filters everything outside the regions instead."},
};
const struct key_list regions_keys = KEY_LIST(keys);

static const struct value *record_at(const struct value *values, int index)
{
    return values[REGIONS_LIST].records.values + (size_t)index * MEMBER_COUNT;
}

bool regions_check(const struct value *values, struct error *error)
{
    const bool fractions = values[REGIONS_UNITS].choice == UNITS_FRACTION;
    if (!values[REGIONS_LIST].given) {
        if (fractions || values[REGIONS_INVERT].flag)
            return key_fail(error, fractions ? "units" : "invert", "needs regions");
        return true;
    }
    for (int i = 0; !fractions && i < values[REGIONS_LIST].records.count; i++) {
        const struct value *record = record_at(values, i);
        if (record[WIDTH].number < 2 && record[HEIGHT].number < 2) {
            fail(error, ERROR_BAD_SPEC,
                 "the region is only %g by %g pixels; for fractions of the image, set units to "
                 "\"fraction\"",
                 record[WIDTH].number, record[HEIGHT].number);
            return key_fail_within(error, "regions", i);
        }
    }
    return true;
}

static int pixel_at(double position, int size)
{
    return (int)fmin(fmax(floor(position), 0), size - 1);
}

/* Whether any pixel's centre is inside. For a rectangle or an ellipse, it is enough to test the
 * pixel nearest to the region's centre. */
static bool holds_a_pixel(struct region region, struct shape shape)
{
    region.feather = 0;
    return region_coverage(&region, pixel_at(region.centre_x, shape.width),
                           pixel_at(region.centre_y, shape.height)) > 0;
}

/* The pixels that the region or its feather can cover. */
static struct rect bounds_of(const struct region *region, struct shape shape)
{
    /* An ellipse's feather is `feather` wide on its shorter axis, and wider in proportion on the
     * longer. The slack allows for rounding at the outline. */
    const double slack = 1e-3, shorter = MIN(region->half_width, region->half_height);
    const double spread = region->feather / shorter;
    const double reach_x = slack + region->half_width +
                           (region->ellipse ? spread * region->half_width : region->feather);
    const double reach_y = slack + region->half_height +
                           (region->ellipse ? spread * region->half_height : region->feather);
    const int left = pixel_at(region->centre_x - reach_x + 0.5, shape.width);
    const int right = pixel_at(region->centre_x + reach_x - 0.5, shape.width);
    const int top = pixel_at(region->centre_y - reach_y + 0.5, shape.height);
    const int bottom = pixel_at(region->centre_y + reach_y - 0.5, shape.height);
    return (struct rect){left, top, right - left + 1, bottom - top + 1};
}

static bool place(const struct value *record, bool fractions, struct shape shape,
                  struct region *region, struct error *error)
{
    const double unit_x = fractions ? shape.width : 1, unit_y = fractions ? shape.height : 1;
    const double x = record[X].number * unit_x, width = record[WIDTH].number * unit_x;
    const double y = record[Y].number * unit_y, height = record[HEIGHT].number * unit_y;
    *region = (struct region){
        .centre_x = x + width / 2,
        .centre_y = y + height / 2,
        .half_width = width / 2,
        .half_height = height / 2,
        .feather = record[FEATHER].number,
        .ellipse = record[SHAPE].choice == SHAPE_ELLIPSE,
    };
    if (!holds_a_pixel(*region, shape))
        return fail(error, ERROR_BAD_SPEC,
                    "the region of %g by %g pixels at (%g, %g) holds no pixel of the %dx%d image",
                    width, height, x, y, shape.width, shape.height);
    region->bounds = bounds_of(region, shape);
    return true;
}

bool regions_place(const struct value *values, struct shape shape, struct coverage *coverage,
                   struct error *error)
{
    const bool given = values[REGIONS_LIST].given;
    const bool fractions = values[REGIONS_UNITS].choice == UNITS_FRACTION;
    coverage->count = given ? values[REGIONS_LIST].records.count : 0;
    coverage->invert = !given || values[REGIONS_INVERT].flag;
    for (int i = 0; i < coverage->count; i++)
        if (!place(record_at(values, i), fractions, shape, &coverage->regions[i], error))
            return key_fail_within(error, "regions", i);
    return true;
}
