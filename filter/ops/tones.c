/* Adjust and threshold, which are both colour maps. */
#include <math.h>

#include "filter/ops/op.h"

/* From a level to another, both on a scale of 0 to `top`. */
typedef double tone_curve(const struct value *values, int level, int top);

static bool lower_tones(const struct step *step, struct planner *planner, tone_curve *curve,
                        double saturation, struct error *error)
{
    const int top = shape_top(planner->shape);
    float *table = planner_table(planner, (size_t)top + 1, sizeof *table, error);
    if (!table)
        return false;
    for (int level = 0; level <= top; level++)
        table[level] = table_weight(curve(step->values, level, top));

    static const double luminance[] = {0.213, 0.715, 0.072};
    const double grey = shape_colours(planner->shape) == 1 ? 0 : 1 - saturation;
    struct pass pass = planner_pass(planner, PRIMITIVE_COLOUR_MAP);
    for (int c = 0; c < 3; c++) {
        pass.colour_map.curves[c] = table;
        for (int i = 0; i < 3; i++)
            pass.colour_map.matrix[c][i] =
                table_weight(grey * luminance[i] + (1 - grey) * (c == i));
    }
    return step_levels(step, planner, &pass.levels, error) && planner_add(planner, &pass, error);
}

enum { BRIGHTNESS, CONTRAST, SATURATION };

static const struct key adjust_keys[] = {
    [BRIGHTNESS] = {"brightness", .type = KEY_NUMBER, .max = 10, .usual_max = 3, .preset = 1,
                    .example = "1.2", .help = "Multiplies each level."},
    [CONTRAST] = {"contrast", .type = KEY_NUMBER, .max = 10, .usual_max = 3, .preset = 1,
                  .example = "1.3", .help = "Multiplies each level's distance from mid-grey."},
    [SATURATION] = {"saturation", .type = KEY_NUMBER, .max = 10, .usual_max = 3, .preset = 1,
                    .example = "1.5",
                    .help = "Multiplies each level's distance from the pixel's luminance, which "
                            "is 0.213 R + 0.715 G + 0.072 B. 0 gives grey."},
};

static double adjust_curve(const struct value *values, int level, int top)
{
    const double bright = fmin(level * values[BRIGHTNESS].number, top);
    return fmin(fmax((bright - top / 2.0) * values[CONTRAST].number + top / 2.0, 0), top);
}

static bool lower_adjust(const struct step *step, struct planner *planner, struct error *error)
{
    return lower_tones(step, planner, adjust_curve, step->values[SATURATION].number, error);
}

const struct op op_adjust = {
    .name = "adjust",
    .summary = "Changes brightness, contrast and saturation, in that order, as CSS's filters of "
               "those names do. Each result is clamped.",
    .keys = KEY_LIST(adjust_keys),
    .shared = WITH_REGIONS,
    .alpha = ALPHA_KEEP,
    .lower = lower_adjust,
    .example = "{\"contrast\": 1.2, \"saturation\": 1.6}",
};

static const struct key threshold_keys[] = {
    {"level", .type = KEY_NUMBER, .max = 255, .preset = 128, .example = "100",
     .help = "The least level that becomes white."},
};

static double threshold_curve(const struct value *values, int level, int top)
{
    return level >= values[0].number * top / 255 ? top : 0;
}

static bool lower_threshold(const struct step *step, struct planner *planner, struct error *error)
{
    return lower_tones(step, planner, threshold_curve, 1, error);
}

const struct op op_threshold = {
    .name = "threshold",
    .summary = "Sets each colour sample to the top level or to 0. For black and white from a "
               "colour image, first adjust it with a saturation of 0.",
    .keys = KEY_LIST(threshold_keys),
    .shared = WITH_REGIONS,
    .alpha = ALPHA_KEEP,
    .lower = lower_threshold,
    .example = "{\"level\": 128}",
};
