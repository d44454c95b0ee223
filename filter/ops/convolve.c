#include <math.h>
#include <stdio.h>

#include "filter/ops/op.h"
#include "filter/planner/correlation.h"

enum { KERNEL, WIDTH, HEIGHT, DIVISOR, OFFSET, ABSOLUTE, FLIP, ANCHOR, SIZE, ALPHA };
enum { SIZE_SAME, SIZE_FULL, SIZE_VALID };
enum { AUTO, PREMULTIPLY, KEEP, STRAIGHT };

/* A kernel's gain is the sum of its weights' absolute values: the most that it can amplify. */
#define MAX_GAIN 1e6
#define USUAL_GAIN 16.0 /* The stated accuracy holds up to here. */

static const struct key keys[] = {
    [KERNEL] = {"kernel", .type = KEY_KERNEL, .presence = KEY_REQUIRED,
                .example = "[[0, -1, 0], [-1, 5, -1], [0, -1, 0]]",
                .help = "The weights: rows, a flat list, the factors x and y of an outer product, "
                        "the name of a kernel that blurd knows, or a grey image of weights."},
    [WIDTH] = {"width", .type = KEY_INTEGER, .presence = KEY_OPTIONAL, .min = 1,
               .max = KERNEL_MAX_SIDE,
               .help = "The length of a flat list's rows. A square count needs neither side."},
    [HEIGHT] = {"height", .type = KEY_INTEGER, .presence = KEY_OPTIONAL, .min = 1,
                .max = KERNEL_MAX_SIDE, .help = "The number of a flat list's rows."},
    [DIVISOR] = {"divisor", .alias = "scale", .type = KEY_NUMBER, .presence = KEY_OPTIONAL,
                 .min = -KEY_ANY_NUMBER, .max = KEY_ANY_NUMBER,
                 .help = "Divides the sum. It must not be 0, nor leave a gain Σ|w|/|divisor| over "
                         "1e6. Without it, the weights' sum; or 1, if that sum is within 1% of "
                         "Σ|w| of zero."},
    [OFFSET] = {"offset", .type = KEY_NUMBER, .min = -255, .max = 255, .example = "128",
                .help = "Levels added last."},
    [ABSOLUTE] = {"absolute", .type = KEY_BOOLEAN,
                  .help = "Takes the absolute value, before the offset."},
    [FLIP] = {"flip", .type = KEY_BOOLEAN,
              .help = "Turns the kernel by 180° first, as textbook convolution does."},
    [ANCHOR] = {"anchor", .type = KEY_INTEGER_PAIR, .presence = KEY_OPTIONAL,
                .max = KERNEL_MAX_SIDE - 1, .example = "[0, 0]",
                .help = "The entry of the kernel, once flipped, that lies on the result's pixel. "
                        "Without it, half of each side, rounded down."},
    [SIZE] = {"size", .type = KEY_CHOICE,
              .choices =
                  CHOICES([SIZE_SAME] = "same", [SIZE_FULL] = "full", [SIZE_VALID] = "valid"),
              .help = "The result's size: the source's, every position where the kernel touches "
                      "the image (n + m - 1), or only those where it fits inside (n - m + 1)."},
    [ALPHA] = {"alpha", .type = KEY_CHOICE,
               .choices = CHOICES([AUTO] = "auto", [PREMULTIPLY] = "premultiply", [KEEP] = "keep",
                                  [STRAIGHT] = "straight"),
               .help = "The alpha rule. With auto, a blur (no negative weight, a sum of 1 and no "
                       "offset) premultiplies, and any other kernel keeps alpha."},
};

bool kernel_check_sides(int width, int height, struct error *error)
{
    if (width <= KERNEL_MAX_SIDE && height <= KERNEL_MAX_SIDE &&
        width * height <= KERNEL_MAX_WEIGHTS)
        return true;
    return key_fail(
        error, "kernel", "is %dx%d, but may have at most %d weights a side and %d (%dx%d) in all",
        width, height, KERNEL_MAX_SIDE, KERNEL_MAX_WEIGHTS, KERNEL_MAX_SQUARE, KERNEL_MAX_SQUARE);
}

/* Cuts a flat list into rows. With neither side given, the kernel is square. */
static bool fold(struct kernel *kernel, int width, int height, struct error *error)
{
    const int count = kernel->width;
    if (!width && !height) {
        width = 1;
        while (width * width < count)
            width++;
        if (width * width != count)
            return key_fail(error, "kernel",
                            "has %d weights, which is not a square: give width or height", count);
    }
    const char *side = width ? "width" : "height";
    const int given = width ? width : height;
    if (count % given)
        return key_fail(error, side, "%d does not divide the kernel's %d weights", given, count);
    kernel->width = width ? width : count / height;
    kernel->height = count / kernel->width;
    kernel->flat = false;
    return kernel_check_sides(kernel->width, kernel->height, error);
}

/* Folds a flat list, and checks that any kernel has the sides that were given. Others are 0. */
static bool set_sides(struct kernel *kernel, int width, int height, struct error *error)
{
    if (kernel->flat && !fold(kernel, width, height, error))
        return false;
    if (width && width != kernel->width)
        return key_fail(error, "width", "is %d, but the kernel is %dx%d", width, kernel->width,
                        kernel->height);
    if (height && height != kernel->height)
        return key_fail(error, "height", "is %d, but the kernel is %dx%d", height, kernel->width,
                        kernel->height);
    return true;
}

/* Fills in `value` if it was not given. */
static bool settle_divisor(const struct kernel *kernel, struct value *value, struct error *error)
{
    const struct kernel_totals totals = kernel->totals;
    const bool sums_to_zero = fabs(totals.sum) <= 0.01 * totals.gain;
    if (!value->given)
        value->number = sums_to_zero ? 1 : totals.sum;
    const double divisor = value->number;
    if (divisor == 0)
        return key_fail(error, "divisor", "(or scale) must not be 0");
    if (totals.gain > MAX_GAIN * fabs(divisor))
        return key_fail(error, "divisor",
                        "(or scale) of %g leaves the kernel a gain of %g; the most is %g", divisor,
                        totals.gain / fabs(divisor), MAX_GAIN);
    return true;
}

static bool place_anchor(struct value *anchor, const struct kernel *kernel, struct error *error)
{
    if (!anchor->given) {
        anchor->pair[AXIS_X] = floor(kernel->width / 2.0);
        anchor->pair[AXIS_Y] = floor(kernel->height / 2.0);
    }
    if (anchor->pair[AXIS_X] < kernel->width && anchor->pair[AXIS_Y] < kernel->height)
        return true;
    return key_fail(error, "anchor",
                    "must be within the %dx%d kernel, counting from 0; got [%g, %g]", kernel->width,
                    kernel->height, anchor->pair[AXIS_X], anchor->pair[AXIS_Y]);
}

static const struct rule rules[] = {
    {"regions", "size", "need size to be same", .among = CHOICES("same")},
    {"find", "size", "needs size to be same", .among = CHOICES("same")},
    {"mask", "size", "needs size to be same", .among = CHOICES("same")},
    {0},
};

/* Leaves the kernel in rows, and the divisor and anchor filled in. */
static bool prepare(struct step *step, struct error *error)
{
    struct value *values = step->values;
    struct kernel *kernel = values[KERNEL].kernel;
    if (!set_sides(kernel, values[WIDTH].integer, values[HEIGHT].integer, error))
        return false;
    return settle_divisor(kernel, &values[DIVISOR], error) &&
           place_anchor(&values[ANCHOR], kernel, error);
}

/* A kernel that was meant to sum to zero, but was cut short or rounded, has a small sum of either
 * sign. Dividing by that inverts or saturates the result. */
static bool warn(const struct step *step, struct phrase *warning)
{
    const struct value *divisor = &step->values[DIVISOR];
    if (divisor->given)
        return false;
    const double gain = step->values[KERNEL].kernel->totals.gain / fabs(divisor->number);
    const bool amplifies = gain > USUAL_GAIN * (1 + 1e-9); /* Allows for rounding in the sums. */
    if (divisor->number > 0 && !amplifies)
        return false;
    snprintf(warning->text, sizeof warning->text,
             "divisor was not given, and its default of %.4g %s a gain of %.4g; give divisor to "
             "choose the scale",
             divisor->number, divisor->number < 0 ? "changes every weight's sign, with" : "leaves",
             gain);
    return true;
}

static enum alpha_rule alpha_rule_of(const struct value *values)
{
    static const enum alpha_rule named[] = {
        [PREMULTIPLY] = ALPHA_PREMULTIPLY, [KEEP] = ALPHA_KEEP, [STRAIGHT] = ALPHA_STRAIGHT};
    if (values[ALPHA].choice != AUTO)
        return named[values[ALPHA].choice];
    const struct kernel_totals totals = values[KERNEL].kernel->totals;
    const double divisor = values[DIVISOR].number;
    const bool blurs = !(divisor > 0 ? totals.negative : totals.positive) &&
                       fabs(totals.sum / divisor - 1) <= 1e-4 && values[OFFSET].number == 0;
    return blurs ? ALPHA_PREMULTIPLY : ALPHA_KEEP;
}

/* Where the footprint starts on one axis, and by how much the image grows. */
struct span {
    int start, growth;
};

static struct span span_of(int size_rule, int side, int anchor)
{
    if (size_rule == SIZE_FULL)
        return (struct span){1 - side, side - 1};
    return size_rule == SIZE_VALID ? (struct span){0, 1 - side} : (struct span){-anchor, 0};
}

static bool lower(const struct step *step, struct planner *planner, struct error *error)
{
    const struct value *values = step->values;
    const struct kernel *kernel = values[KERNEL].kernel;
    const int anchor_x = (int)values[ANCHOR].pair[AXIS_X],
              anchor_y = (int)values[ANCHOR].pair[AXIS_Y];
    const struct span x = span_of(values[SIZE].choice, kernel->width, anchor_x);
    const struct span y = span_of(values[SIZE].choice, kernel->height, anchor_y);
    const int width = planner->shape.width + x.growth, height = planner->shape.height + y.growth;
    if (width < 1 || height < 1)
        return key_fail(error, "size", "valid needs the %dx%d kernel to fit in the %dx%d image",
                        kernel->width, kernel->height, planner->shape.width, planner->shape.height);

    struct pass pass = planner_pass(planner, PRIMITIVE_DENSE);
    pass.footprint = (struct footprint){x.start,  y.start,  kernel->width,      kernel->height,
                                        anchor_x, anchor_y, step->border.choice};
    if (!planner_set_size(planner, &pass, width, height, error) ||
        !planner_levels(planner, alpha_rule_of(values), step->linear.flag, &pass.levels, error))
        return false;
    pass.levels.absolute = values[ABSOLUTE].flag;
    pass.levels.offset = (float)planner_level(planner, values[OFFSET].number);
    return correlation_lower_shared(
        planner, &pass, (struct kernel_use){kernel, values[FLIP].flag, values[DIVISOR].number},
        error);
}

const struct op op_convolve = {
    .name = "convolve",
    .summary = "Applies any kernel: result(x, y) = Σ kernel[j][i] x source(x + i - ax, y + j - ay) "
               "/ divisor, where [ax, ay] is the anchor.",
    .keys = KEY_LIST(keys),
    .shared = WITH_BORDER | WITH_LINEAR | WITH_REGIONS,
    .alpha_varies = true,
    .rules = rules,
    .prepare = prepare,
    .warn = warn,
    .lower = lower,
    .example = "{\"kernel\": [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]}",
};
