#include "filter/spec/step_passes.h"

#include "filter/planner/mixing.h"

/* A blur that premultiplies gives filtered(colour x alpha) / filtered(alpha). So with the coverage
 * in the alpha, it is a mean of the covered pixels alone. The image's own alpha is blurred in the
 * same way, as the grey of a second picture. */
static bool lower_isolated(const struct step *step, struct planner *planner,
                           const struct coverage_draft *coverage, struct error *error)
{
    const struct picture source = planner_current(planner);
    if (!mix_weigh(planner, BLEND_WEIGH_COLOUR, coverage, error) ||
        !step->op->lower(step, planner, error))
        return false;
    if (!shape_has_alpha(source.shape))
        return true;
    const struct picture colour = planner_current(planner);
    struct step of_alpha = *step;
    of_alpha.linear.flag = false;
    planner_return_to(planner, source);
    return mix_weigh(planner, BLEND_WEIGH_ALPHA, coverage, error) &&
           step->op->lower(&of_alpha, planner, error) &&
           mix_combine(planner, BLEND_AS_ALPHA, colour, error);
}

bool step_lower(const struct step *step, struct planner *planner, struct error *error)
{
    struct coverage_draft coverage;
    const bool doubles_mask = (step->op->shared & WITH_SOFT) && !step->soft.flag;
    if (!regions_place(step->regions, doubles_mask, planner, &coverage, error))
        return false;
    if (coverage_is_flat(&coverage) && !coverage.coverage.invert)
        return true;
    if (coverage.coverage.invert && coverage_has_whole_image(&coverage.coverage, planner->shape))
        warnings_add(planner->warnings,
                     "a region holds the whole image, so with invert nothing changed");
    if (step->op->lower_covered)
        return step->op->lower_covered(step, planner, &coverage, error);
    /* Even with the whole image covered, isolating keeps a zero border out of the blur. */
    if (coverage_is_flat(&coverage) && !step->isolate.flag)
        return step->op->lower(step, planner, error);
    const struct picture base = planner_current(planner);
    const int first = planner->plan->pass_count;
    return (step->isolate.flag ? lower_isolated(step, planner, &coverage, error)
                               : step->op->lower(step, planner, error)) &&
           mix_replace(planner, base, first, &coverage, error);
}
