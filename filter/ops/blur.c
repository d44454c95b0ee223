/* The blur op and its types. */
#include <math.h>

#include "filter/ops/op.h"
#include "filter/plan/varying.h"
#include "filter/planner/aperture.h"
#include "filter/planner/correlation.h"
#include "filter/planner/gaussian.h"
#include "filter/planner/varying_gaussian.h"

static const struct key gaussian_keys[] = {
    {"sigma", .type = KEY_NUMBER_OR_PAIR, .presence = KEY_REQUIRED, .max = 1000, .usual_max = 50,
     .example = "4", .help = "The standard deviation in pixels; 0 changes nothing."},
};

static double greater_sigma(const struct step *step)
{
    return MAX(step->values[0].pair[AXIS_X], step->values[0].pair[AXIS_Y]);
}

/* Such a sigma was most likely meant as a fraction, like the regions beside it. */
static bool prepare_gaussian(struct step *step, struct error *error)
{
    const double sigma = greater_sigma(step);
    const bool has_regions =
        step->regions[REGIONS_LIST].given || regions_find(step->regions, FIND_FACES);
    return !has_regions || sigma == 0 || sigma >= 0.25 ||
           key_fail(error, "sigma",
                    "of %g would leave the regions unchanged; it is in pixels whatever the units, "
                    "and with regions must be 0.25 or more",
                    sigma);
}

static bool lower_gaussian(const struct step *step, struct planner *planner, struct error *error)
{
    struct levels levels;
    return step_levels(step, planner, &levels, error) &&
           (planner->strength ? varying_gaussian_lower : gaussian_lower)(
               planner, step->values[0].pair, step->border.choice, &levels, error);
}

static double gaussian_times_least(const struct step *step)
{
    return greater_sigma(step) / GAUSSIAN_LEAST_SIGMA;
}

static const struct op gaussian = {
    .name = "gaussian",
    .implied_by = "sigma",
    .summary = "A smooth blur. Weights are exp(-d²/2σ²) at whole-pixel offsets, normalised.",
    .keys = KEY_LIST(gaussian_keys),
    .shared = WITH_BORDER | WITH_LINEAR | WITH_REGIONS | WITH_ISOLATE | WITH_VARY,
    .alpha = ALPHA_PREMULTIPLY,
    .prepare = prepare_gaussian,
    .lower = lower_gaussian,
    .times_least = gaussian_times_least,
    .example = "{\"sigma\": 4}",
};

static const struct key box_keys[] = {
    {"radius", .type = KEY_INTEGER_OR_PAIR, .presence = KEY_REQUIRED, .max = 1000, .usual_max = 100,
     .example = "6", .help = "How many pixels the window reaches each way."},
};

static bool lower_box(const struct step *step, struct planner *planner, struct error *error)
{
    const int radius_x = (int)step->values[0].pair[AXIS_X];
    const int radius_y = (int)step->values[0].pair[AXIS_Y];
    if (radius_x == 0 && radius_y == 0)
        return true;
    struct pass pass = planner_pass(planner, PRIMITIVE_BOX);
    pass.footprint = step_footprint(step, radius_x, radius_y);
    return step_levels(step, planner, &pass.levels, error) && planner_add(planner, &pass, error);
}

static const struct op box = {
    .name = "box",
    .implied_by = "radius",
    .summary = "The mean of a window 2 x radius + 1 pixels a side.",
    .keys = KEY_LIST(box_keys),
    .shared = WITH_BORDER | WITH_LINEAR | WITH_REGIONS | WITH_ISOLATE,
    .alpha = ALPHA_PREMULTIPLY,
    .lower = lower_box,
    .example = "{\"radius\": 6}",
};

/* The weight at offset (dx, dy), before the weights are normalised to a sum of 1. */
typedef double weight_function(const void *shape, int dx, int dy);

static bool lower_weighted_mean(const struct step *step, struct planner *planner, int radius,
                                weight_function *weight, const void *shape, struct error *error)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_DENSE);
    pass.footprint = step_footprint(step, radius, radius);
    const int side = 2 * radius + 1, count = side * side;
    struct host_arena scratch = {.work = planner->work};
    const struct kernel kernel = {
        side, side, .weights = host_arena_alloc(&scratch, sizeof(double) * count, error)};
    if (!kernel.weights)
        return false;
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += kernel.weights[i] = weight(shape, i % side - radius, i / side - radius);
    for (int i = 0; i < count; i++)
        kernel.weights[i] /= sum;
    const bool ok = step_levels(step, planner, &pass.levels, error) &&
                    correlation_lower(planner, &pass, &kernel, error);
    host_arena_free(&scratch);
    return ok;
}

enum { DISK_RADIUS, DISK_BLADES, DISK_ANGLE, DISK_HIGHLIGHTS };

static const struct key disk_keys[] = {
    [DISK_RADIUS] = {"radius", .type = KEY_INTEGER, .presence = KEY_REQUIRED,
                     .max = DISK_MAX_RADIUS, .example = "8",
                     .help = "The disk's radius in pixels."},
    [DISK_BLADES] = {"blades", .type = KEY_INTEGER, .presence = KEY_OPTIONAL, .min = 3,
                     .max = APERTURE_MAX_BLADES, .example = "6",
                     .help = "Makes the disk a regular polygon of so many sides, with its corners "
                             "on the circle."},
    [DISK_ANGLE] = {"angle", .type = KEY_NUMBER, .presence = KEY_OPTIONAL, .min = -KEY_ANY_NUMBER,
                    .max = KEY_ANY_NUMBER, .usual_max = 120,
                    .help = "Where a light's polygon has a corner, in degrees anticlockwise from "
                            "the right. Without it, 0."},
    [DISK_HIGHLIGHTS] = {"highlights", .type = KEY_NUMBER, .max = 10, .example = "4",
                         .help = "Brightens what is nearly white before the blur, so that lights "
                                 "become bright shapes."},
};

static const struct rule disk_rules[] = {{"angle", "blades", .complaint = "needs blades"}, {0}};

/* How many times its own value white gains, for each unit of `highlights`. */
enum { HIGHLIGHT_GAIN = 3 };

static double disk_weight(const void *shape, int dx, int dy)
{
    return aperture_holds(shape, dx, dy);
}

static bool lower_disk(const struct step *step, struct planner *planner, struct error *error)
{
    const struct value *values = step->values;
    const int radius = values[DISK_RADIUS].integer;
    const struct aperture aperture =
        aperture_of(radius, values[DISK_BLADES].integer, values[DISK_ANGLE].number);
    const double highlights = step->of_alpha ? 0 : HIGHLIGHT_GAIN * values[DISK_HIGHLIGHTS].number;
    if (radius == 0 || (!planner->strength && highlights == 0))
        return lower_weighted_mean(step, planner, radius, disk_weight, &aperture, error);
    struct levels levels;
    return step_levels(step, planner, &levels, error) &&
           aperture_lower(planner, aperture, highlights, step->border.choice, &levels, error);
}

static double disk_times_least(const struct step *step)
{
    return step->values[DISK_RADIUS].integer;
}

static const struct op disk = {
    .name = "disk",
    .summary = "A lens out of focus: the mean over dx² + dy² ≤ radius².",
    .keys = KEY_LIST(disk_keys),
    .shared = WITH_BORDER | WITH_LINEAR | WITH_REGIONS | WITH_ISOLATE | WITH_VARY,
    .alpha = ALPHA_PREMULTIPLY,
    .rules = disk_rules,
    .lower = lower_disk,
    .times_least = disk_times_least,
    .example = "{\"radius\": 8}",
};

enum { MOTION_LENGTH, MOTION_ANGLE };

static const struct key motion_keys[] = {
    [MOTION_LENGTH] = {"length", .type = KEY_NUMBER, .presence = KEY_REQUIRED, .min = 1, .max = 125,
                       .example = "25", .help = "The streak's length in pixels."},
    [MOTION_ANGLE] = {"angle", .type = KEY_NUMBER, .min = -KEY_ANY_NUMBER, .max = KEY_ANY_NUMBER,
                      .usual_max = 180, .example = "30",
                      .help = "Its direction in degrees, anticlockwise from the horizontal."},
};

struct streak {
    double length, cosine, sine;
};

static double streak_weight(const void *shape, int dx, int dy)
{
    const struct streak *streak = shape;
    const double along = dx * streak->cosine - dy * streak->sine;
    const double across = dx * streak->sine + dy * streak->cosine;
    const double inside = streak->length / 2 + 0.5 - fabs(along);
    return fmax(0, 1 - fabs(across)) * CLAMP(inside, 0, 1);
}

static bool lower_motion(const struct step *step, struct planner *planner, struct error *error)
{
    const double angle = fmod(step->values[MOTION_ANGLE].number, 360) * (M_PI / 180);
    const struct streak streak = {step->values[MOTION_LENGTH].number, cos(angle), sin(angle)};
    const int radius = (int)hypot(streak.length / 2 + 0.5, 1);
    return lower_weighted_mean(step, planner, radius, streak_weight, &streak, error);
}

static const struct op motion = {
    .name = "motion",
    /* An offset that lies a along the streak and p across it has the weight
     * max(0, 1 - |p|) x clamp(length/2 + 0.5 - |a|, 0, 1), normalised. */
    .summary = "A straight streak, as when the camera moves.",
    .keys = KEY_LIST(motion_keys),
    .shared = WITH_BORDER | WITH_LINEAR | WITH_REGIONS | WITH_ISOLATE,
    .alpha = ALPHA_PREMULTIPLY,
    .lower = lower_motion,
    .example = "{\"length\": 25, \"angle\": 30}",
};

static const struct key median_keys[] = {
    {"radius", .type = KEY_INTEGER, .presence = KEY_REQUIRED, .max = 31, .example = "2",
     .help = "How many pixels the square window reaches each way."},
};

static bool lower_median(const struct step *step, struct planner *planner, struct error *error)
{
    const int radius = step->values[0].integer;
    struct pass pass = planner_pass(planner, PRIMITIVE_MEDIAN);
    pass.footprint = step_footprint(step, radius, radius);
    return radius == 0 || planner_add(planner, &pass, error);
}

static const struct op median = {
    .name = "median",
    .summary = "Removes specks and keeps edges: each channel's median over a square window.",
    .keys = KEY_LIST(median_keys),
    .shared = WITH_BORDER | WITH_REGIONS,
    .alpha = ALPHA_STRAIGHT,
    .lower = lower_median,
    .example = "{\"radius\": 3}",
};

enum { BILATERAL_SIGMA, BILATERAL_RANGE };

static const struct key bilateral_keys[] = {
    [BILATERAL_SIGMA] = {"sigma", .type = KEY_NUMBER, .presence = KEY_REQUIRED, .min = 0.5,
                         .max = 10, .example = "3",
                         .help = "The standard deviation of distance, in pixels."},
    [BILATERAL_RANGE] = {"range", .type = KEY_NUMBER, .min = 1, .max = 255, .preset = 30,
                         .help = "The standard deviation of colour difference, in levels."},
};

static bool lower_bilateral(const struct step *step, struct planner *planner, struct error *error)
{
    const double sigma = step->values[BILATERAL_SIGMA].number;
    const double range = planner_level(planner, step->values[BILATERAL_RANGE].number);
    const int radius = (int)ceil(2 * sigma), side = 2 * radius + 1;
    float *terms = planner_table(planner, (size_t)side * side, sizeof *terms, error);
    if (!terms)
        return false;
    for (int dy = -radius, i = 0; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            terms[i++] = (float)((dx * dx + dy * dy) * range * range / (sigma * sigma));

    struct pass pass = planner_pass(planner, PRIMITIVE_BILATERAL);
    pass.footprint = step_footprint(step, radius, radius);
    pass.bilateral.distance_terms = terms;
    /* The exponent is in base 2, since the back ends compute 2^x. */
    pass.bilateral.range_scale = (float)(-M_LOG2E / (2 * range * range));
    return step_levels(step, planner, &pass.levels, error) && planner_add(planner, &pass, error);
}

static const struct op bilateral = {
    .name = "bilateral",
    .summary = "Smooths surfaces and keeps edges. Over a square window of radius ceil(2σ), weights "
               "are exp(-d²/2σ²) x exp(-c²/2range²), where c is the Euclidean colour distance.",
    .keys = KEY_LIST(bilateral_keys),
    .shared = WITH_BORDER | WITH_REGIONS,
    .alpha = ALPHA_KEEP,
    .lower = lower_bilateral,
    .example = "{\"sigma\": 3}",
};

/* In sweeps.c. */
extern const struct op blur_zoom, blur_spin;

const struct op op_blur = {
    .name = "blur",
    .summary = "Softens the image, in one of several ways.",
    .types = (const struct op *const[]){&gaussian, &box, &disk, &motion, &blur_zoom, &blur_spin,
                                        &median, &bilateral, NULL},
    .type_help = "The kind of blur. Without it, gaussian; or box, when only radius is given.",
};
