#include "filter/ops/op.h"

static const struct key keys[] = {
    {"block", .type = KEY_INTEGER, .presence = KEY_REQUIRED, .min = 1, .max = 1000,
     .usual_max = 100, .example = "12", .help = "The side of a block, in pixels."},
};

static bool lower(const struct step *step, struct planner *planner, struct error *error)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_BLOCK_MEAN);
    pass.block_mean.block = step->values[0].integer;
    return pass.block_mean.block == 1 ||
           (step_levels(step, planner, &pass.levels, error) && planner_add(planner, &pass, error));
}

const struct op op_pixelate = {
    .name = "pixelate",
    .summary = "Fills each square block with its mean. Blocks are counted from the top left, and "
               "those at the far edges may be smaller.",
    .keys = KEY_LIST(keys),
    .shared = WITH_LINEAR | WITH_REGIONS | WITH_SOFT,
    .hides = true,
    .alpha = ALPHA_PREMULTIPLY,
    .lower = lower,
    .example = "{\"block\": 12}",
};
