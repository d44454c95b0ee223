/* Rotate and flip. */
#include <math.h>

#include "filter/ops/op.h"
#include "filter/planner/mixing.h"
#include "filter/planner/rotation.h"

enum { ANGLE, CROP, BACKGROUND };

static const struct key rotate_keys[] = {
    [ANGLE] = {"angle", .type = KEY_NUMBER, .presence = KEY_REQUIRED, .min = -36000, .max = 36000,
               .usual_max = 360, .example = "90", .help = "In degrees, clockwise."},
    [CROP] = {"crop", .type = KEY_BOOLEAN,
              .help = "Keeps the largest upright rectangle of the image's proportions inside it. "
                      "Without it, the canvas grows to hold the whole image."},
    [BACKGROUND] = {"background", .type = KEY_COLOUR, .choices = CHOICES("transparent"),
                    .preset = COLOUR_TRANSPARENT, .help = "What the turned image is laid over."},
};

static bool lower_rotate(const struct step *step, struct planner *planner, struct error *error)
{
    const struct value *values = step->values;
    const struct turning turning = {values[ANGLE].number, values[CROP].flag, step->linear.flag};
    const int background = values[BACKGROUND].integer;
    const bool had_alpha = shape_has_alpha(planner->shape);
    if (!rotation_lower(planner, turning, error))
        return false;
    return background == COLOUR_TRANSPARENT || !shape_has_alpha(planner->shape) ||
           mix_onto_colour(planner, background, had_alpha, error);
}

static struct shown_part shown_by_rotate(const struct step *step, const struct planner *planner)
{
    (void)planner;
    return fmod(step->values[ANGLE].number, 360) == 0 ? SHOWN_WHOLE : (struct shown_part){0};
}

const struct op op_rotate = {
    .name = "rotate",
    .summary = "Turns the image. Right angles move whole pixels; any other is bicubic, by "
               "Catmull-Rom's spline, with smooth edges.",
    .keys = KEY_LIST(rotate_keys),
    .shared = WITH_LINEAR,
    .alpha = ALPHA_PREMULTIPLY,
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
