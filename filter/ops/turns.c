/* Rotate and flip. Each is one of EXIF's orientations. */
#include "filter/ops/op.h"

static const struct key rotate_keys[] = {
    {"angle", .type = KEY_INTEGER, .presence = KEY_REQUIRED, .min = -36000, .max = 36000,
     .multiple_of = 90, .usual_max = 270, .example = "90", .help = "In degrees, clockwise."},
};

static bool lower_rotate(const struct step *step, struct planner *planner, struct error *error)
{
    static const int orientations[] = {1, 6, 3, 8};
    return planner_orient(planner, orientations[(step->values[0].integer / 90 % 4 + 4) % 4], error);
}

static struct shown_part shown_by_rotate(const struct step *step, const struct planner *planner)
{
    (void)planner;
    return step->values[0].integer % 360 == 0 ? SHOWN_WHOLE : (struct shown_part){0};
}

const struct op op_rotate = {
    .name = "rotate",
    .summary = "Turns the image by right angles.",
    .keys = KEY_LIST(rotate_keys),
    .alpha = ALPHA_STRAIGHT,
    .lower = lower_rotate,
    .shown_part = shown_by_rotate,
    .example = "{\"angle\": 90}",
};

static const struct key flip_keys[] = {
    {"direction", .type = KEY_CHOICE, .presence = KEY_REQUIRED,
     .choices = CHOICES([AXIS_X] = "horizontal", [AXIS_Y] = "vertical"),
     .example = "\"horizontal\"",
     .help = "With horizontal, left and right change places; with vertical, top and bottom."},
};

static bool lower_flip(const struct step *step, struct planner *planner, struct error *error)
{
    return planner_orient(planner, step->values[0].choice == AXIS_X ? 2 : 4, error);
}

static struct shown_part shown_by_flip(const struct step *step, const struct planner *planner)
{
    (void)step, (void)planner;
    return (struct shown_part){0};
}

const struct op op_flip = {
    .name = "flip",
    .summary = "Mirrors the image.",
    .keys = KEY_LIST(flip_keys),
    .alpha = ALPHA_STRAIGHT,
    .lower = lower_flip,
    .shown_part = shown_by_flip,
    .example = "{\"direction\": \"horizontal\"}",
};
