#include "filter/lower/marks.h"

#include "filter/planner/buffers.h"
#include "filter/planner/mixing.h"

static enum effect effect_of(const struct pass *pass)
{
    /* A JPEG's own pixels are opaque, so this and flattening change only what a step has covered.
     */
    if (pass->primitive == PRIMITIVE_MIX && pass->mix.blend == BLEND_CLEAR)
        return CHANGES_NOTHING;
    if (pass->primitive == PRIMITIVE_MIX && blend_keeps_base(pass->mix.blend) &&
        pass->second != NO_BUFFER)
        return CHANGES_COVERED;
    if (pass->primitive == PRIMITIVE_REMAP || pass->primitive == PRIMITIVE_ROTATE ||
        pass->source.width != pass->target.width || pass->source.height != pass->target.height)
        return MOVES;
    return pass->primitive == PRIMITIVE_DEPTH || pass->primitive == PRIMITIVE_FLATTEN
               ? CHANGES_NOTHING
               : CHANGES_ALL;
}

/* Steps back from a picture towards the upright image, and gives the pass that made it. False once
 * it is there. The pass is a copy, since adding more may move them. */
static bool step_back(const struct lowering *lowering, int *picture, struct pass *pass)
{
    if (*picture == lowering->upright.number)
        return false;
    *pass = lowering->planner.plan->passes[*picture - picture_of_pass(0)];
    *picture = effect_of(pass) == CHANGES_COVERED ? pass->second : pass->from;
    return true;
}

enum effect marks_greatest_effect(const struct lowering *lowering)
{
    int picture = lowering->planner.picture;
    const bool host_converts = conversion_is_needed(lowering->notes->conversions[0]);
    enum effect greatest = host_converts ? CHANGES_ALL : CHANGES_NOTHING;
    for (struct pass pass; step_back(lowering, &picture, &pass);)
        greatest = MAX(greatest, effect_of(&pass));
    return greatest;
}

bool marks_lower(struct lowering *lowering, bool everywhere)
{
    struct planner *planner = &lowering->planner;
    int picture = planner->picture;
    if (!mix_start_marks(planner, everywhere, lowering->error))
        return false;
    for (struct pass pass;
         !everywhere && step_back(lowering, &picture, &pass) && effect_of(&pass) != MOVES;)
        if (effect_of(&pass) == CHANGES_COVERED && !mix_mark(planner, &pass, lowering->error))
            return false;
    planner_add_marks(planner);
    return true;
}

bool marks_lower_if_covered(struct lowering *lowering)
{
    int picture = lowering->planner.picture;
    for (struct pass pass; step_back(lowering, &picture, &pass) && effect_of(&pass) != MOVES;)
        if (effect_of(&pass) == CHANGES_COVERED)
            return marks_lower(lowering, false);
    return true;
}
