#include "filter/ops/op.h"

enum { X, Y, WIDTH, HEIGHT };

static const struct key keys[] = {
    [X] = {"x", .type = KEY_INTEGER, .max = IMAGE_MAX_SIDE - 1, .help = "The first column kept."},
    [Y] = {"y", .type = KEY_INTEGER, .max = IMAGE_MAX_SIDE - 1, .help = "The first row kept."},
    [WIDTH] = {"width", .type = KEY_INTEGER, .presence = KEY_REQUIRED, .min = 1,
               .max = IMAGE_MAX_SIDE, .example = "200", .help = "How many columns are kept."},
    [HEIGHT] = {"height", .type = KEY_INTEGER, .presence = KEY_REQUIRED, .min = 1,
                .max = IMAGE_MAX_SIDE, .example = "150", .help = "How many rows are kept."},
};

static bool check_axis(const struct step *step, int start_key, int length_key, int size,
                       struct error *error)
{
    const int start = step->values[start_key].integer, length = step->values[length_key].integer;
    if (start + length <= size)
        return true;
    return fail_at(error, ERROR_BAD_SPEC, keys[start < size ? length_key : start_key].name,
                   "the crop must lie inside the image, but %s %d + %s %d is over its %s of %d",
                   keys[start_key].name, start, keys[length_key].name, length,
                   keys[length_key].name, size);
}

static bool lower(const struct step *step, struct planner *planner, struct error *error)
{
    const struct value *values = step->values;
    const struct rect part = {values[X].integer, values[Y].integer, values[WIDTH].integer,
                              values[HEIGHT].integer};
    return check_axis(step, X, WIDTH, planner->shape.width, error) &&
           check_axis(step, Y, HEIGHT, planner->shape.height, error) &&
           planner_crop(planner, part, error);
}

static struct shown_part shown_part(const struct step *step, const struct planner *planner)
{
    const struct value *values = step->values;
    const double width = planner->shape.width, height = planner->shape.height;
    return (struct shown_part){{values[X].integer / width, values[Y].integer / height},
                               {values[WIDTH].integer / width, values[HEIGHT].integer / height}};
}

const struct op op_crop = {
    .name = "crop",
    .summary = "Keeps a rectangle, which must lie inside the image.",
    .keys = KEY_LIST(keys),
    .alpha = ALPHA_STRAIGHT,
    .lower = lower,
    .shown_part = shown_part,
    .example = "{\"x\": 20, \"y\": 15, \"width\": 160, \"height\": 120}",
};
