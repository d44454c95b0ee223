#include "filter/ops/op.h"

static bool lower(const struct step *step, struct planner *planner, struct error *error)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_GRADIENT);
    pass.footprint = step_footprint(step, 1, 1);
    return step_levels(step, planner, &pass.levels, error) && planner_add(planner, &pass, error);
}

const struct op op_edges = {
    .name = "edges",
    .summary = "Shows the strength of edges: hypot(Sobel x, Sobel y) / 4 in each channel.",
    .shared = WITH_BORDER | WITH_REGIONS,
    .alpha = ALPHA_KEEP,
    .lower = lower,
    .example = "{}",
};
