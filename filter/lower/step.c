#include "filter/lower/step.h"

#include <math.h>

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
    of_alpha.of_alpha = true;
    planner_return_to(planner, source);
    return mix_weigh(planner, BLEND_WEIGH_ALPHA, coverage, error) &&
           step->op->lower(&of_alpha, planner, error) &&
           mix_combine(planner, BLEND_AS_ALPHA, colour, error);
}

static bool lower_effect(const struct step *step, struct planner *planner,
                         const struct coverage_draft *coverage, struct error *error)
{
    return step->isolate.flag ? lower_isolated(step, planner, coverage, error)
                              : step->op->lower(step, planner, error);
}

/* The coverage sets the size of the blur. So the mix takes the blur whole wherever that is at least
 * the least one. */
static bool lower_varying(const struct step *step, struct planner *planner,
                          struct coverage_draft coverage, struct error *error)
{
    const double times_least = step->op->times_least(step);
    if (times_least < 1)
        return true;
    const struct picture base = planner_current(planner);
    const int first = planner->plan->pass_count;
    struct picture strength;
    planner->strength = &strength;
    const bool ok = mix_strength(planner, &coverage, &strength, error) &&
                    lower_effect(step, planner, &coverage, error);
    planner->strength = NULL;
    coverage.coverage.boost = (float)(times_least - 1);
    return ok && mix_replace(planner, base, first, &coverage, error);
}

/* Whether the ratios of width to height differ by under a tenth. */
static bool proportions_match(struct shape a, struct shape b)
{
    return fabs(log((double)a.width * b.height / ((double)a.height * b.width))) < 0.1;
}

/* Many programs ignore EXIF. A mask from one of those would be stretched over the wrong pixels. */
static bool check_mask_is_upright(const struct lowering *lowering, const struct step *step)
{
    const struct source_info *image = lowering->sources->image;
    const struct value *key = &step->regions[REGIONS_MASK];
    if (!key->given || !orientation_swaps_axes(output_orientation(lowering->spec->output, image)))
        return true;
    const struct shape mask = lowering->planner.extras[key->picture].shape;
    const struct shape input = lowering->planner.shape, square = {.width = 1, .height = 1};
    if (proportions_match(image->shape, square) || !proportions_match(mask, image->shape) ||
        proportions_match(mask, input))
        return true;
    return key_fail(lowering->error, "mask",
                    "is %dx%d, with the proportions of the image's stored pixels, but EXIF turns "
                    "the image to %dx%d; turn the mask likewise, or use orient=false",
                    mask.width, mask.height, image->shape.height, image->shape.width);
}

static bool place_regions(struct lowering *lowering, const struct step *step,
                          struct coverage_draft *coverage)
{
    const struct plan_sources *sources = lowering->sources;
    struct frame_range frames = {sources->frame, lowering->notes->last_frame,
                                 sources->image->file_frames};
    const bool doubles_mask = step->op->hides && !step->soft.flag;
    if (!regions_place(step->regions, doubles_mask, &frames, &lowering->planner, coverage,
                       lowering->error))
        return false;
    lowering->notes->last_frame = frames.last;
    return true;
}

bool lower_step(struct lowering *lowering, const struct step *step, struct step_history *history)
{
    struct planner *planner = &lowering->planner;
    struct error *error = lowering->error;
    struct coverage_draft coverage;
    if (!planner_continue(planner, error) || !check_mask_is_upright(lowering, step) ||
        !place_regions(lowering, step, &coverage))
        return false;
    record_step(history, planner, &coverage);
    if (coverage.coverage.invert && coverage_has_whole_image(&coverage.coverage, planner->shape))
        warnings_add(planner->warnings,
                     "a region holds the whole image, so with invert nothing changed");
    if (step->op->lower_covered)
        return step->op->lower_covered(step, planner, &coverage, error);
    if (coverage_is_flat(&coverage) && !coverage.coverage.invert)
        return true;
    /* Even with the whole image covered, isolating keeps a zero border out of the blur. A step
     * that finds nothing keeps its mix, so that what it marks does not depend on that. */
    if (coverage_is_flat(&coverage) && !step->isolate.flag && !step->regions[REGIONS_FIND].given)
        return step->op->lower(step, planner, error);
    if (step->vary.flag)
        return lower_varying(step, planner, coverage, error);
    const struct picture base = planner_current(planner);
    const int first = planner->plan->pass_count;
    return lower_effect(step, planner, &coverage, error) &&
           mix_replace(planner, base, first, &coverage, error);
}
