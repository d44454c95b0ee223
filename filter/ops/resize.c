#include "filter/planner/resize.h"

#include "filter/ops/gravity.h"
#include "filter/ops/op.h"
#include "filter/planner/gaussian.h"
#include "filter/planner/mixing.h"

/* WIDTH and HEIGHT equal their axes, so that values[axis] is the side on that axis. */
enum { WIDTH = AXIS_X, HEIGHT = AXIS_Y, FIT, ENLARGE, GRAVITY, BACKGROUND };
enum fit { INSIDE, COVER, STRETCH, CONTAIN };
enum { BACKGROUND_BLUR = COLOUR_TRANSPARENT - 1 };

/* A box to fit inside may be far larger than any image. */
#define LONGEST_SIDE 1e9

/* Higher than for hiding: here a false face does harm, by pulling the crop away. */
#define FACE_CONFIDENCE 0.6F

static const struct key keys[] = {
    [WIDTH] = {"width", .type = KEY_INTEGER, .presence = KEY_OPTIONAL, .way = 1, .min = 1,
               .max = LONGEST_SIDE, .usual_max = 4096, .example = "320",
               .help = "The width to fit, in pixels. Give this, height or both."},
    [HEIGHT] = {"height", .type = KEY_INTEGER, .presence = KEY_OPTIONAL, .way = 2, .min = 1,
                .max = LONGEST_SIDE, .usual_max = 4096, .help = "The height to fit, in pixels."},
    [FIT] = {"fit", .type = KEY_CHOICE,
             .choices = CHOICES([INSIDE] = "inside", [COVER] = "cover", [STRETCH] = "stretch",
                                [CONTAIN] = "contain"),
             .help = "With inside, the whole image fits, in proportion; contain then pads it to "
                     "the size. With cover, it fills the size and the excess is cut. Those two "
                     "need both sides. With stretch, each side is scaled by itself and an absent "
                     "one stays."},
    [ENLARGE] = {"enlarge", .type = KEY_BOOLEAN, .preset = true, .help = "Allows a scale above 1."},
    [GRAVITY] = GRAVITY_KEY("Where contain puts the image, and which part of it cover keeps. With "
                            "faces, cover keeps as many as fit; if there are none, it is center.",
                            GRAVITY_SIDES, "faces"),
    [BACKGROUND] = {"background", .type = KEY_COLOUR, .choices = CHOICES("transparent", "blur"),
                    .help = "What contain lays the image over: a colour, nothing, or the result "
                            "of cover under a Gaussian whose sigma is a thirtieth of the longer "
                            "side."},
};

static const char *const framing_fits[] = {"cover", "contain", NULL};
static const struct rule rules[] = {
    {"fit", "width", "is required when fit is cover or contain", .when = framing_fits},
    {"fit", "height", "is required when fit is cover or contain", .when = framing_fits},
    {"gravity", "fit", "needs fit to be cover or contain", .among = framing_fits},
    {"background", "fit", "needs fit to be contain; a JPEG's background is an output key",
     .among = CHOICES("contain")},
    {0},
};

static bool prepare(struct step *step, struct error *error)
{
    return step->values[WIDTH].given || step->values[HEIGHT].given ||
           key_fail(error, "width", "or height is required");
}

static bool seeks(const struct step *step, struct sought *sought)
{
    *sought = (struct sought){FIND_FACES, .confidence = FACE_CONFIDENCE};
    return step->values[FIT].choice == COVER && step->values[GRAVITY].choice == GRAVITY_FACES;
}

/* The axis whose side sets the scale of both, when proportions are kept. */
static enum axis leading_axis(const struct value *values, enum fit fit, const int sizes[2])
{
    if (!values[WIDTH].given || !values[HEIGHT].given)
        return values[WIDTH].given ? AXIS_X : AXIS_Y;
    const bool x_scales_less = (int64_t)values[WIDTH].integer * sizes[AXIS_Y] <
                               (int64_t)values[HEIGHT].integer * sizes[AXIS_X];
    return x_scales_less == (fit == INSIDE) ? AXIS_X : AXIS_Y;
}

/* `fit` is not CONTAIN. */
static struct resizing resizing_to_fit(const struct step *step, enum fit fit, bool enlarges,
                                       const int sizes[2])
{
    const struct value *values = step->values;
    struct resizing resizing = {.linear = step->linear.flag};
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        const enum axis lead = fit == STRETCH ? axis : leading_axis(values, fit, sizes);
        const int wanted = values[lead].integer, had = sizes[lead];
        const bool stays = !values[lead].given || (wanted > had && !enlarges);
        const int64_t scaled = stays ? sizes[axis] : side_in_proportion(wanted, had, sizes[axis]);
        resizing.scaled[axis] = scaled;
        resizing.kept[axis] = fit == COVER ? MIN(scaled, values[axis].integer) : scaled;
        resizing.offset[axis] =
            gravity_offset(&values[GRAVITY], axis, scaled - resizing.kept[axis]);
    }
    return resizing;
}

static struct resizing resizing_of_current(const struct step *step, enum fit fit, bool enlarges,
                                           const struct planner *planner)
{
    const int sizes[] = {resize_extent(planner, AXIS_X).size, resize_extent(planner, AXIS_Y).size};
    struct resizing resizing = resizing_to_fit(step, fit, enlarges, sizes);
    for (enum axis axis = AXIS_X; planner->found && axis <= AXIS_Y; axis++)
        resizing.offset[axis] =
            gravity_offset_for_faces(planner, axis, resizing.scaled[axis], resizing.kept[axis]);
    return resizing;
}

static bool lower_fit(const struct step *step, enum fit fit, bool enlarges, struct planner *planner,
                      struct error *error)
{
    const struct resizing resizing = resizing_of_current(step, fit, enlarges, planner);
    return resize_lower(planner, &resizing, error);
}

static bool lower_blurred_cover(const struct step *step, struct planner *planner,
                                struct error *error)
{
    const double sigma = MAX(step->values[WIDTH].integer, step->values[HEIGHT].integer) / 30.0;
    struct levels levels;
    return lower_fit(step, COVER, true, planner, error) &&
           step_levels(step, planner, &levels, error) &&
           gaussian_lower(planner, (double[]){sigma, sigma}, BORDER_CLAMP, &levels, error);
}

static bool lower_contain(const struct step *step, struct planner *planner, struct error *error)
{
    const struct value *values = step->values;
    const int width = values[WIDTH].integer, height = values[HEIGHT].integer;
    const int background = values[BACKGROUND].integer;
    const struct picture source = planner_current(planner);
    if (background == BACKGROUND_BLUR && !lower_blurred_cover(step, planner, error))
        return false;
    const struct picture backdrop = planner_current(planner);
    planner_return_to(planner, source);
    if (!lower_fit(step, INSIDE, values[ENLARGE].flag, planner, error))
        return false;
    const int x = (int)gravity_offset(&values[GRAVITY], AXIS_X, width - planner->shape.width);
    const int y = (int)gravity_offset(&values[GRAVITY], AXIS_Y, height - planner->shape.height);
    return background == BACKGROUND_BLUR
               ? mix_over(planner, backdrop, x, y, 1, error)
               : mix_over_colour(planner, background, width, height, x, y, error);
}

static bool lower(const struct step *step, struct planner *planner, struct error *error)
{
    const enum fit fit = step->values[FIT].choice;
    return fit == CONTAIN ? lower_contain(step, planner, error)
                          : lower_fit(step, fit, step->values[ENLARGE].flag, planner, error);
}

static double shrink_ratio(const struct step *step, struct shape shape)
{
    /* A decoder averages stored levels, which is far from averaging light. */
    if (step->linear.flag)
        return 1;
    enum fit fit = step->values[FIT].choice;
    if (fit == CONTAIN)
        fit = step->values[BACKGROUND].integer == BACKGROUND_BLUR ? COVER : INSIDE;
    const struct resizing resizing =
        resizing_to_fit(step, fit, false, (int[]){shape.width, shape.height});
    return MIN(shape.width / (double)resizing.scaled[AXIS_X],
               shape.height / (double)resizing.scaled[AXIS_Y]);
}

static struct shown_part shown_part(const struct step *step, const struct planner *planner)
{
    const struct value *values = step->values;
    const enum fit fit = values[FIT].choice;
    const struct resizing resizing =
        resizing_of_current(step, fit == CONTAIN ? INSIDE : fit, values[ENLARGE].flag, planner);
    struct shown_part part;
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        if (fit == CONTAIN && resizing.kept[axis] != values[axis].integer)
            return (struct shown_part){0};
        part.start[axis] = (double)resizing.offset[axis] / (double)resizing.scaled[axis];
        part.length[axis] = (double)resizing.kept[axis] / (double)resizing.scaled[axis];
    }
    return part;
}

const struct op op_resize = {
    .name = "resize",
    .summary =
        "Scales the image, by Lanczos-3. A side that follows from the proportions is rounded "
        "half up, and is at least 1.",
    .keys = KEY_LIST(keys),
    .shared = WITH_LINEAR,
    .alpha = ALPHA_PREMULTIPLY,
    .rules = rules,
    .prepare = prepare,
    .lower = lower,
    .shrink_ratio = shrink_ratio,
    .seeks = seeks,
    .shown_part = shown_part,
    .example = "{\"width\": 160}",
};
