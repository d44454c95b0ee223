#include "filter/ops/op.h"
#include "filter/planner/lanczos.h"

/* WIDTH and HEIGHT equal their axes, so that values[axis] is the side on that axis. */
enum { WIDTH = AXIS_X, HEIGHT = AXIS_Y, FIT, ENLARGE };
enum { INSIDE, COVER, STRETCH };

/* A box to fit inside may be far larger than any image. */
#define LONGEST_SIDE 1e9

static const struct key keys[] = {
    [WIDTH] = {"width", .type = KEY_INTEGER, .presence = KEY_OPTIONAL, .min = 1,
               .max = LONGEST_SIDE, .usual_max = 4096, .example = "320",
               .help = "The width to fit, in pixels. Give this, height or both."},
    [HEIGHT] = {"height", .type = KEY_INTEGER, .presence = KEY_OPTIONAL, .min = 1,
                .max = LONGEST_SIDE, .usual_max = 4096, .help = "The height to fit, in pixels."},
    [FIT] = {"fit", .type = KEY_CHOICE,
             .choices = CHOICES([INSIDE] = "inside", [COVER] = "cover", [STRETCH] = "stretch"),
             .help = "With inside, the whole image fits, in proportion. With cover, which needs "
                     "both sides, it fills them and the excess is cut evenly. With stretch, each "
                     "side is scaled by itself and an absent one stays."},
    [ENLARGE] = {"enlarge", .type = KEY_BOOLEAN, .preset = true, .help = "Allows a scale above 1."},
};

static bool prepare(struct step *step, struct error *error)
{
    const bool width = step->values[WIDTH].given, height = step->values[HEIGHT].given;
    if (!width && !height)
        return key_fail(error, "width", "or height is required");
    if (step->values[FIT].choice == COVER && !(width && height))
        return key_fail(error, width ? "height" : "width", "is required when fit is cover");
    return true;
}

/* The axis whose side sets the scale of both, when proportions are kept. */
static enum axis leading_axis(const struct value *values, const int sizes[2])
{
    if (!values[WIDTH].given || !values[HEIGHT].given)
        return values[WIDTH].given ? AXIS_X : AXIS_Y;
    const bool x_scales_less = (int64_t)values[WIDTH].integer * sizes[AXIS_Y] <
                               (int64_t)values[HEIGHT].integer * sizes[AXIS_X];
    return x_scales_less == (values[FIT].choice == INSIDE) ? AXIS_X : AXIS_Y;
}

/* The side once scaled, before `cover` cuts off the excess. */
static int64_t scaled_size(const struct value *values, const int sizes[2], enum axis axis)
{
    const enum axis lead = values[FIT].choice == STRETCH ? axis : leading_axis(values, sizes);
    const int64_t wanted = values[lead].integer, had = sizes[lead];
    if (!values[lead].given || (wanted > had && !values[ENLARGE].flag))
        return sizes[axis];
    const int64_t rounded = (2 * wanted * sizes[axis] + had) / (2 * had);
    return MAX(rounded, 1);
}

/* The relative cost of resampling one axis and then the other. A tap along a row counts for more
 * than one down a column, since it does not vectorise as well. */
static double cost_in_order(const struct resample_matrix *first,
                            const struct resample_matrix *second)
{
    static const double per_tap[] = {[AXIS_X] = 3, [AXIS_Y] = 1};
    return first->out_size * (per_tap[first->axis] * first->taps * second->in_size +
                              per_tap[second->axis] * second->taps * second->out_size);
}

static bool add_matrices(struct planner *planner, struct pass *pass, const struct scaling axes[2],
                         struct error *error)
{
    struct resample_matrix *matrices = pass->resample.matrices;
    int count = 0;
    for (const struct scaling *axis = axes; axis < axes + 2; axis++) {
        const bool changes = axis->scaled_size != axis->in_size || axis->out_size != axis->in_size;
        if (changes && !lanczos_matrix(planner, axis, &matrices[count++], error))
            return false;
    }
    if (count == 2 &&
        cost_in_order(&matrices[1], &matrices[0]) < cost_in_order(&matrices[0], &matrices[1])) {
        const struct resample_matrix first = matrices[0];
        matrices[0] = matrices[1];
        matrices[1] = first;
    }
    pass->resample.matrix_count = count;
    return planner_add(planner, pass, error);
}

static bool lower(const struct step *step, struct planner *planner, struct error *error)
{
    const struct value *values = step->values;
    const int sizes[] = {[AXIS_X] = planner->shape.width, [AXIS_Y] = planner->shape.height};
    int64_t scaled[2], kept[2];
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        scaled[axis] = scaled_size(values, sizes, axis);
        kept[axis] =
            values[FIT].choice == COVER ? MIN(scaled[axis], values[axis].integer) : scaled[axis];
    }
    struct pass pass = planner_pass(planner, PRIMITIVE_RESAMPLE);
    if (!planner_set_size(planner, &pass, kept[AXIS_X], kept[AXIS_Y], error))
        return false;

    struct scaling axes[2];
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++)
        axes[axis] = (struct scaling){axis, sizes[axis], scaled[axis],
                                      (scaled[axis] - kept[axis]) / 2, (int)kept[axis]};
    if (scaled[AXIS_X] == sizes[AXIS_X] && scaled[AXIS_Y] == sizes[AXIS_Y]) {
        const struct rect part = {(int)axes[AXIS_X].offset, (int)axes[AXIS_Y].offset,
                                  pass.target.width, pass.target.height};
        return planner_crop(planner, part, error);
    }
    return step_levels(step, planner, &pass.levels, error) &&
           add_matrices(planner, &pass, axes, error);
}

const struct op op_resize = {
    .name = "resize",
    .summary = "Scales by Lanczos-3 between pixel centres, widened when shrinking and renormalised "
               "at the edges. A derived side is rounded half up, and is at least 1.",
    .keys = KEY_LIST(keys),
    .shared = WITH_LINEAR,
    .alpha = ALPHA_PREMULTIPLY,
    .prepare = prepare,
    .lower = lower,
    .example = "{\"width\": 160}",
};
