/* The blur op's types zoom and spin. */
#include "filter/ops/op.h"
#include "filter/planner/sweep.h"

enum { STRENGTH, CENTER };

#define CENTER_KEY                                                                                \
    {                                                                                             \
        "center", .alias = "centre", .type = KEY_NUMBER_PAIR, .max = 1, .preset = 0.5,            \
                  .help = "The point that stays sharp, as fractions of the width and the height." \
    }

static const struct key zoom_keys[] = {
    [STRENGTH] = {"amount", .type = KEY_NUMBER, .presence = KEY_REQUIRED, .max = 1,
                  .example = "0.2",
                  .help = "A streak's length, as a share of the pixel's distance from the centre."},
    [CENTER] = CENTER_KEY,
};

static bool lower_zoom(const struct step *step, struct planner *planner, struct error *error)
{
    const double amount = step->values[STRENGTH].number;
    struct levels levels;
    return amount == 0 || (step_levels(step, planner, &levels, error) &&
                           zoom_lower(planner, step->values[CENTER].pair, amount, &levels, error));
}

const struct op blur_zoom = {
    .name = "zoom",
    .summary = "Streaks that fly outward: the mean along the line from each pixel toward a centre.",
    .keys = KEY_LIST(zoom_keys),
    .shared = WITH_LINEAR | WITH_REGIONS | WITH_ISOLATE,
    .alpha = ALPHA_PREMULTIPLY,
    .lower = lower_zoom,
    .example = "{\"amount\": 0.2}",
};

static const struct key spin_keys[] = {
    [STRENGTH] = {"angle", .type = KEY_NUMBER, .presence = KEY_REQUIRED, .max = 360,
                  .usual_max = 90, .example = "10",
                  .help = "The arc in degrees, half of it each way."},
    [CENTER] = CENTER_KEY,
};

static bool lower_spin(const struct step *step, struct planner *planner, struct error *error)
{
    const double turns = step->values[STRENGTH].number / 360;
    struct levels levels;
    return turns == 0 || (step_levels(step, planner, &levels, error) &&
                          spin_lower(planner, step->values[CENTER].pair, turns, step->border.choice,
                                     &levels, error));
}

const struct op blur_spin = {
    .name = "spin",
    .summary = "Streaks that go round: the mean along the arc through each pixel about a centre.",
    .keys = KEY_LIST(spin_keys),
    .shared = WITH_BORDER | WITH_LINEAR | WITH_REGIONS | WITH_ISOLATE,
    .alpha = ALPHA_PREMULTIPLY,
    .lower = lower_spin,
    .example = "{\"angle\": 10}",
};
