#include "filter/ops/op.h"
#include "filter/planner/gaussian.h"

enum { SIGMA, AMOUNT, THRESHOLD };

static const struct key keys[] = {
    [SIGMA] = {"sigma", .type = KEY_NUMBER, .min = 0.3, .max = 100, .preset = 1, .usual_max = 10,
               .example = "2", .help = "The size of the detail to strengthen, in pixels."},
    [AMOUNT] = {"amount", .type = KEY_NUMBER, .max = 10, .preset = 1, .usual_max = 5,
                .example = "1.5", .help = "How much of that detail is added."},
    [THRESHOLD] = {"threshold", .type = KEY_NUMBER, .max = 255, .usual_max = 50,
                   .help = "Detail of up to this many levels is left alone, to spare noise."},
};

static bool lower(const struct step *step, struct planner *planner, struct error *error)
{
    const struct value *values = step->values;
    if (values[AMOUNT].number == 0)
        return true;
    struct levels levels;
    if (!step_levels(step, planner, &levels, error))
        return false;
    levels.sharpen = true;
    levels.amount = table_weight(values[AMOUNT].number);
    levels.threshold = table_weight(planner_level(planner, values[THRESHOLD].number));
    const double sigma[] = {values[SIGMA].number, values[SIGMA].number};
    return gaussian_lower(planner, sigma, step->border.choice, &levels, error);
}

const struct op op_sharpen = {
    .name = "sharpen",
    .summary = "Sharpens by an unsharp mask: v + amount x sign(d) x max(|d| - threshold, 0), where "
               "d = v - gaussian(v).",
    .keys = KEY_LIST(keys),
    .shared = WITH_BORDER | WITH_REGIONS,
    .alpha = ALPHA_KEEP,
    .lower = lower,
    .example = "{\"sigma\": 2, \"amount\": 1.5}",
};
