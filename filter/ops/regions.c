#include "filter/ops/regions.h"

enum { X, Y, WIDTH, HEIGHT, BOX, POINTS, FROM, TO, SHAPE, GROW, FEATHER, FRAMES, MEMBER_COUNT };
enum { SHAPE_RECT, SHAPE_ELLIPSE };
enum { UNITS_PIXELS, UNITS_FRACTION };

static const struct key members[MEMBER_COUNT] = {
    [X] = {"x", .type = KEY_NUMBER, .presence = KEY_OPTIONAL, .way = 1, .min = -KEY_FARTHEST,
           .max = KEY_FARTHEST, .help = "The left edge."},
    [Y] = {"y", .type = KEY_NUMBER, .presence = KEY_OPTIONAL, .way = 1, .min = -KEY_FARTHEST,
           .max = KEY_FARTHEST, .help = "The top edge."},
    [WIDTH] = {"width", .type = KEY_NUMBER, .presence = KEY_OPTIONAL, .way = 1, .above_min = true,
               .max = KEY_FARTHEST, .help = "From the left edge to the right."},
    [HEIGHT] = {"height", .type = KEY_NUMBER, .presence = KEY_OPTIONAL, .way = 1, .above_min = true,
                .max = KEY_FARTHEST, .help = "From the top edge to the bottom."},
    [BOX] = {"box", .type = KEY_BOX, .presence = KEY_OPTIONAL, .way = 2,
             .example = "[10, 20, 90, 80]",
             .help = "The left, top, right and bottom edges, in place of x, y, width and height."},
    [POINTS] =
        {"points", .type = KEY_POINTS, .presence = KEY_OPTIONAL, .way = 3,
         .max = POLYGON_MAX_CORNERS, .example = "[[10, 20], [90, 30], [50, 80]]",
         .help =
             "The corners of a polygon, in place of a box. If its sides cross, four corners give "
             "their convex hull, and more are filled by non-zero winding."},
    [FROM] = {"from", .type = KEY_NUMBER_PAIR, .presence = KEY_OPTIONAL, .way = 4,
              .min = -KEY_FARTHEST, .max = KEY_FARTHEST, .example = "[0, 20]",
              .help = "The point where a ramp starts, with no coverage. It takes no box."},
    [TO] = {"to", .type = KEY_NUMBER_PAIR, .presence = KEY_OPTIONAL, .way = 4, .min = -KEY_FARTHEST,
            .max = KEY_FARTHEST, .example = "[0, 80]",
            .help = "The point where the ramp reaches full coverage, which it keeps beyond."},
    [SHAPE] = {"shape", .type = KEY_CHOICE,
               .choices = CHOICES([SHAPE_RECT] = "rect", [SHAPE_ELLIPSE] = "ellipse"),
               .synonyms = (const struct synonym[]){{"rectangle", "rect"}, {0}},
               .help = "The whole box, or the ellipse that fits in it."},
    [GROW] = {"grow", .type = KEY_NUMBER, .max = 1000, .usual_max = 100, .example = "4",
              .help = "How many pixels outside the region are wholly covered too, whatever the "
                      "units."},
    [FEATHER] = {"feather", .type = KEY_NUMBER, .max = 1000, .usual_max = 100, .example = "8",
                 .help = "How many pixels beyond that the effect takes to fade away, "
                         "whatever the units."},
    [FRAMES] = {"frames", .type = KEY_INTEGER_PAIR, .presence = KEY_OPTIONAL, .max = 2e9,
                .example = "[0, 0]",
                .help = "The first and last of the frames or pages that the region applies to, "
                        "counted from 0. Without it, all of them."},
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
                        .help = "Filters everything outside the regions and the mask instead."},
    [REGIONS_MASK] = {"mask", .type = KEY_PICTURE, .presence = KEY_OPTIONAL,
                      .help = "Confines the step to where a picture is white, or opaque if it is a "
                              "cut-out: " KEY_PICTURE_HELP
                              ". It is stretched over the image. With regions, "
                              "the greater coverage counts."},
    [REGIONS_FOCUS] = {"focus", .type = KEY_NUMBER, .presence = KEY_OPTIONAL, .max = 1,
                       .help = "Reads the mask as a depth map, in which this share of white is in "
                               "focus: a level d covers |d - focus| / max(focus, 1 - focus)."},
    [REGIONS_FIND] = {"find", .type = KEY_CHOICE, .presence = KEY_OPTIONAL,
                      .choices = CHOICES([FIND_FACES] = "faces", [FIND_PERSON] = "person"),
                      .help =
                          "With faces, each face in the step's input is one more region, grown "
                          "to cover hair and chin. Faces can be missed. With person, the "
                          "people in front are the mask, which is for effects and not for hiding."},
    [REGIONS_CONFIDENCE] = {"confidence", .type = KEY_NUMBER, .max = 1, .preset = 0.3,
                            .help = "The least score of a face. A lower one misses fewer faces, "
                                    "and covers more things that are not faces."},
    [REGIONS_MIN_FACE] = {"min_face", .type = KEY_NUMBER, .presence = KEY_OPTIONAL, .min = 4,
                          .max = IMAGE_MAX_SIDE, .usual_max = 200,
                          .help = "The width of the smallest face to look for, in pixels. Half as "
                                  "much takes four times as long. Without it, a 128th of the "
                                  "longer side, and at least 12."},
};
const struct key_list regions_keys = KEY_LIST(keys);

static const struct value *record_at(const struct value *values, int index)
{
    return values[REGIONS_LIST].records.values + (size_t)index * MEMBER_COUNT;
}

static bool is_in_fractions(const struct value *values)
{
    return values[REGIONS_UNITS].choice == UNITS_FRACTION;
}

static bool is_ramp(const struct value *record)
{
    return record[FROM].given || record[TO].given;
}

static bool check_ramp(const struct value *record, bool fractions, struct error *error)
{
    if (record[FROM].given != record[TO].given)
        return key_fail(error, record[FROM].given ? "to" : "from", "is required with %s",
                        record[FROM].given ? "from" : "to");
    for (int i = X; i <= POINTS; i++)
        if (record[i].given)
            return key_fail(error, members[i].name, "is not used with from and to");
    for (int i = GROW; i <= FEATHER; i++)
        if (record[i].number > 0)
            return key_fail(error, members[i].name, "is not used with from and to");
    if (record[SHAPE].choice == SHAPE_ELLIPSE)
        return key_fail(error, "shape", "is not used with from and to");
    const double *from = record[FROM].pair, *to = record[TO].pair;
    const double length = hypot(to[0] - from[0], to[1] - from[1]);
    if (length < 1e-6)
        return key_fail(error, "to", "must be a different point than from");
    return fractions || length >= 2 || hypot(from[0], from[1]) >= 2 ||
           fail(error, ERROR_BAD_SPEC,
                "the ramp is only %g pixels long; for fractions of the image, set units to "
                "\"fraction\"",
                length);
}

/* Any other region is placed by x, y, width and height, by a box, or by points. */
static bool check_spelling(const struct value *record, struct error *error)
{
    const int whole = record[POINTS].given ? POINTS : record[BOX].given ? BOX : -1;
    for (int i = X; i <= BOX; i++) {
        if (whole < 0 && i != BOX && !record[i].given)
            return key_fail(error, members[i].name,
                            "is required, unless box, points or from is given. %s",
                            members[i].help);
        if (whole >= 0 && i != whole && record[i].given)
            return key_fail(error, members[i].name, "is not used with %s", members[whole].name);
    }
    if (whole == POINTS && record[SHAPE].choice == SHAPE_ELLIPSE)
        return key_fail(error, "shape", "is not used with points");
    const double(*box)[2] = record[BOX].points.at;
    if (whole == BOX && (box[1][0] <= box[0][0] || box[1][1] <= box[0][1]))
        return key_fail(error, "box",
                        "must be [left, top, right, bottom], with right beyond left and bottom "
                        "beyond top; got [%g, %g, %g, %g]",
                        box[0][0], box[0][1], box[1][0], box[1][1]);
    return true;
}

/* In the record's own units. A polygon gets the box that holds it, too. */
static struct outline outline_of(const struct value *record)
{
    const double *from = record[FROM].pair, *to = record[TO].pair;
    if (is_ramp(record))
        return (struct outline){REGION_RAMP, from[0], from[1], .width = to[0] - from[0],
                                .height = to[1] - from[1]};
    struct outline outline = {
        record[SHAPE].choice == SHAPE_ELLIPSE ? REGION_ELLIPSE : REGION_RECT,
        record[X].number,
        record[Y].number,
        record[WIDTH].number,
        record[HEIGHT].number,
        .grow = record[GROW].number,
        .feather = record[FEATHER].number,
    };
    const struct value *points = &record[record[POINTS].given ? POINTS : BOX];
    if (!points->given)
        return outline;
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (int i = 0; i < points->points.count; i++) {
        for (int axis = 0; axis < 2; axis++) {
            low[axis] = MIN(low[axis], points->points.at[i][axis]);
            high[axis] = MAX(high[axis], points->points.at[i][axis]);
        }
    }
    outline.x = low[0];
    outline.y = low[1];
    outline.width = high[0] - low[0];
    outline.height = high[1] - low[1];
    if (record[POINTS].given) {
        outline.kind = REGION_POLYGON;
        outline.corners = points->points.at;
        outline.corner_count = points->points.count;
    }
    return outline;
}

static bool check_record(const struct value *record, bool fractions, struct error *error)
{
    const double *frames = record[FRAMES].pair;
    if (frames[1] < frames[0])
        return key_fail(error, "frames", "must be [first, last], in that order; got [%.0f, %.0f]",
                        frames[0], frames[1]);
    if (is_ramp(record))
        return check_ramp(record, fractions, error);
    if (!check_spelling(record, error))
        return false;
    const struct outline outline = outline_of(record);
    return fractions || outline.width >= 2 || outline.height >= 2 ||
           fail(error, ERROR_BAD_SPEC,
                "the region is only %g by %g pixels; for fractions of the image, set units to "
                "\"fraction\"",
                outline.width, outline.height);
}

static bool check_find(const struct value *values, struct error *error)
{
    if (regions_find(values, FIND_PERSON) && values[REGIONS_MASK].given)
        return key_fail(error, "mask", "is not used with find=person, which makes the mask");
    for (int i = REGIONS_CONFIDENCE; i <= REGIONS_MIN_FACE; i++)
        if (values[i].given && values[i].number != keys[i].preset &&
            !regions_find(values, FIND_FACES))
            return key_fail(error, keys[i].name, "needs find to be faces");
    return true;
}

bool regions_check(const struct value *values, struct error *error)
{
    if (!values[REGIONS_LIST].given && is_in_fractions(values))
        return key_fail(error, "units", "needs regions");
    if (!regions_given(values) && values[REGIONS_INVERT].flag)
        return key_fail(error, "invert", "needs regions, mask or find");
    if (values[REGIONS_FOCUS].given && !values[REGIONS_MASK].given)
        return key_fail(error, "focus", "needs a depth map as mask");
    for (int i = 0; i < values[REGIONS_LIST].records.count; i++)
        if (!check_record(record_at(values, i), is_in_fractions(values), error))
            return key_fail_within(error, "regions", i);
    return check_find(values, error);
}

int regions_first_ramp(const struct value *values)
{
    for (int i = 0; i < values[REGIONS_LIST].records.count; i++)
        if (is_ramp(record_at(values, i)))
            return i;
    return -1;
}

bool regions_name_later_frames(const struct value *values)
{
    for (int i = 0; i < values[REGIONS_LIST].records.count; i++)
        if (record_at(values, i)[FRAMES].pair[1] > 0)
            return true;
    return false;
}

static bool applies_to(const struct value *record, size_t frame)
{
    const struct value *frames = &record[FRAMES];
    return !frames->given || ((size_t)frames->pair[0] <= frame && frame <= (size_t)frames->pair[1]);
}

/* Checks the region's frames against the file, and ends the plan where it starts or stops. */
static bool follow_frames(const struct value *record, struct frame_range *range,
                          struct error *error)
{
    if (!record[FRAMES].given)
        return true;
    const size_t first = (size_t)record[FRAMES].pair[0], last = (size_t)record[FRAMES].pair[1];
    if (last > 0 && range->file_frames == 0)
        return key_fail(error, "frames",
                        "must be [0, 0]: blurd reads only the first of this file's pictures");
    if (last > 0 && last >= range->file_frames)
        return key_fail(error, "frames",
                        "ends at %zu, but the file has %zu, and they are counted from 0", last,
                        range->file_frames);
    if (range->first <= last)
        range->last = MIN(range->last, range->first < first ? first - 1 : last);
    return true;
}

static bool place(const struct value *record, bool fractions, struct shape shape,
                  struct coverage_draft *coverage, struct error *error)
{
    const double unit_x = fractions ? shape.width : 1, unit_y = fractions ? shape.height : 1;
    struct outline outline = outline_of(record);
    outline.x *= unit_x;
    outline.y *= unit_y;
    outline.width *= unit_x;
    outline.height *= unit_y;
    double corners[POLYGON_MAX_CORNERS][2];
    for (int i = 0; i < outline.corner_count; i++) {
        corners[i][0] = outline.corners[i][0] * unit_x;
        corners[i][1] = outline.corners[i][1] * unit_y;
    }
    polygon_uncross(corners, outline.corner_count);
    outline.corners = (const double(*)[2])corners;
    if (coverage_add(coverage, &outline, shape))
        return true;
    if (outline.kind == REGION_RAMP)
        return fail(error, ERROR_BAD_SPEC,
                    "the ramp starts at (%g, %g) and rises away from the %dx%d image, so it covers "
                    "no pixel",
                    outline.x, outline.y, shape.width, shape.height);
    return fail(error, ERROR_BAD_SPEC,
                "the region of %g by %g pixels at (%g, %g) holds no pixel of the %dx%d image",
                outline.width, outline.height, outline.x, outline.y, shape.width, shape.height);
}

static void place_heads(const struct found *found, struct shape shape,
                        struct coverage_draft *coverage)
{
    for (int i = 0; i < found->head_count; i++) {
        const struct rect box = found->heads[i].box;
        const struct outline outline = {REGION_RECT,
                                        box.x,
                                        box.y,
                                        box.width,
                                        box.height,
                                        .found = true,
                                        .confidence = found->heads[i].confidence};
        coverage_add(coverage, &outline, shape);
    }
}

bool regions_place(const struct value *values, bool doubles_mask, struct frame_range *frames,
                   struct planner *planner, struct coverage_draft *coverage, struct error *error)
{
    *coverage = (struct coverage_draft){.coverage.invert =
                                            !regions_given(values) || values[REGIONS_INVERT].flag};
    const int count = values[REGIONS_LIST].records.count;
    const struct found *found = values[REGIONS_FIND].given ? planner->found : &(struct found){0};
    int placed = found->head_count, corners = 0;
    for (int i = 0; i < count; i++) {
        const struct value *record = record_at(values, i);
        if (!follow_frames(record, frames, error))
            return key_fail_within(error, "regions", i);
        if (applies_to(record, frames->first)) {
            placed++;
            corners += record[POINTS].points.count;
        }
    }
    if (!coverage_start(planner, coverage, placed, corners, error))
        return false;
    for (int i = 0; i < count; i++) {
        if (!applies_to(record_at(values, i), frames->first))
            continue;
        if (record_at(values, i)[POINTS].given && !planner_continue(planner, error))
            return false;
        if (!place(record_at(values, i), is_in_fractions(values), planner->shape, coverage, error))
            return key_fail_within(error, "regions", i);
    }
    place_heads(found, planner->shape, coverage);
    if (regions_find(values, FIND_PERSON) &&
        !coverage_set_mask(planner, coverage, found->matte, doubles_mask, error))
        return false;
    const struct value *mask = &values[REGIONS_MASK];
    if (mask->given &&
        !coverage_set_mask(planner, coverage, planner->extras[mask->picture], doubles_mask, error))
        return false;
    if (values[REGIONS_FOCUS].given)
        coverage_set_focus(coverage, values[REGIONS_FOCUS].number);
    return coverage_index(planner, coverage, planner->shape, error);
}
