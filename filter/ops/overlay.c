#include <math.h>

#include "filter/ops/gravity.h"
#include "filter/ops/op.h"
#include "filter/planner/mixing.h"
#include "filter/planner/resize.h"

enum { SOURCE, GRAVITY, X, Y, WIDTH, UNITS, OPACITY };
enum { PIXELS, FRACTION };

static const struct key keys[] = {
    [SOURCE] = {"source", .type = KEY_PICTURE, .presence = KEY_REQUIRED,
                .help = "The picture to lay on: " KEY_PICTURE_HELP "."},
    [GRAVITY] = GRAVITY_KEY("Where in the image the picture goes.", GRAVITY_SIDES),
    [X] = {"x", .type = KEY_INTEGER, .min = -IMAGE_MAX_SIDE, .max = IMAGE_MAX_SIDE,
           .usual_max = 500, .help = "Moves it this many pixels to the right."},
    [Y] = {"y", .type = KEY_INTEGER, .min = -IMAGE_MAX_SIDE, .max = IMAGE_MAX_SIDE,
           .usual_max = 500, .help = "Moves it this many pixels down."},
    [WIDTH] = {"width", .type = KEY_NUMBER, .presence = KEY_OPTIONAL, .above_min = true,
               .max = IMAGE_MAX_SIDE, .usual_max = 1000,
               .help = "Resizes it to this width, in proportion. Without it, it keeps its size."},
    [UNITS] = {"units", .type = KEY_CHOICE,
               .choices = CHOICES([PIXELS] = "pixels", [FRACTION] = "fraction"),
               .help = "What width is measured in: pixels, or a fraction of the image's width."},
    [OPACITY] = {"opacity", .type = KEY_NUMBER, .max = 1, .preset = 1, .example = "0.6",
                 .help = "Multiplies the picture's alpha."},
};

static const struct rule rules[] = {{.key = "units", "width", "needs width"}, {0}};

static bool prepare(struct step *step, struct error *error)
{
    const struct value *width = &step->values[WIDTH];
    return !width->given || step->values[UNITS].choice == FRACTION || width->number >= 1 ||
           key_fail(error, "width",
                    "is under one pixel; for a fraction of the image's, set units to \"fraction\"");
}

static bool lower(const struct step *step, struct planner *planner, struct error *error)
{
    const struct value *values = step->values;
    const struct picture image = planner_current(planner);
    planner_return_to(planner, planner->extras[values[SOURCE].picture]);
    if (values[WIDTH].given) {
        const double unit = values[UNITS].choice == FRACTION ? image.shape.width : 1;
        const int64_t width = llround(fmax(values[WIDTH].number * unit, 1));
        if (!planner_set_depth(planner, MAX(image.shape.depth, planner->shape.depth), error) ||
            !resize_lower_side(planner, AXIS_X, width, error))
            return key_fail_within(error, "width", -1);
    }
    const int64_t x =
        gravity_offset(&values[GRAVITY], AXIS_X, image.shape.width - planner->shape.width);
    const int64_t y =
        gravity_offset(&values[GRAVITY], AXIS_Y, image.shape.height - planner->shape.height);
    return mix_over(planner, image, (int)x + values[X].integer, (int)y + values[Y].integer,
                    values[OPACITY].number, error);
}

/* One orange pixel. */
#define EXAMPLE_PICTURE      \
    "data:image/png;base64," \
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR42mP438EAAAQRAYhPXesHAAAAAElFTkSuQmCC"

const struct op op_overlay = {
    .name = "overlay",
    .summary = "Lays a picture over the image, in the image's colour space and clipped to it.",
    .keys = KEY_LIST(keys),
    .alpha_name = "over",
    .rules = rules,
    .prepare = prepare,
    .lower = lower,
    .example = "{\"source\": \"" EXAMPLE_PICTURE "\", \"width\": 80, \"gravity\": \"southeast\", "
               "\"x\": -10, \"y\": -10, \"opacity\": 0.6}",
};
