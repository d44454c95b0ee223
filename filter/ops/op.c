#include "filter/ops/op.h"

bool step_levels(const struct step *step, struct planner *planner, struct levels *levels,
                 struct error *error)
{
    return planner_levels(planner, step->op->alpha, step->linear.flag, levels, error);
}

struct footprint step_footprint(const struct step *step, int radius_x, int radius_y)
{
    return footprint_centred(radius_x, radius_y, step->border.choice);
}
