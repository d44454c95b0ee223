#include "filter/lower/recompress.h"

#include "filter/planner/buffers.h"
#include "filter/planner/mixing.h"

/* What a pass does to the picture that it is given. */
enum effect { CHANGES_NOTHING, CHANGES_COVERED, CHANGES_ALL, MOVES };

static enum effect effect_of(const struct pass *pass)
{
    /* A JPEG's own pixels are opaque, so this and flattening change only what a step has covered.
     */
    if (pass->primitive == PRIMITIVE_MIX && pass->mix.blend == BLEND_CLEAR)
        return CHANGES_NOTHING;
    if (pass->primitive == PRIMITIVE_MIX && blend_keeps_base(pass->mix.blend) &&
        pass->second != NO_BUFFER)
        return CHANGES_COVERED;
    if (pass->primitive == PRIMITIVE_REMAP || pass->source.width != pass->target.width ||
        pass->source.height != pass->target.height)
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

static enum effect greatest_effect(const struct lowering *lowering, int picture)
{
    const bool host_converts = conversion_is_needed(lowering->notes->conversions[0]);
    enum effect greatest = host_converts ? CHANGES_ALL : CHANGES_NOTHING;
    for (struct pass pass; step_back(lowering, &picture, &pass);)
        greatest = MAX(greatest, effect_of(&pass));
    return greatest;
}

static bool lower_marks(struct lowering *lowering, bool everywhere)
{
    struct planner *planner = &lowering->planner;
    int picture = planner->picture;
    if (!mix_start_marks(planner, everywhere, lowering->error))
        return false;
    for (struct pass pass; !everywhere && step_back(lowering, &picture, &pass);)
        if (effect_of(&pass) == CHANGES_COVERED && !mix_mark(planner, &pass, lowering->error))
            return false;
    planner_add_marks(planner);
    return true;
}

/* How the image was made upright. */
static struct turn turn_of(const struct lowering *lowering)
{
    if (lowering->upright.number < picture_of_pass(0))
        return (struct turn){0};
    const struct pass *pass =
        &lowering->planner.plan->passes[lowering->upright.number - picture_of_pass(0)];
    return (struct turn){pass->remap.step_x < 0, pass->remap.step_y < 0, pass->remap.transpose};
}

bool recompress_lower(struct lowering *lowering, const struct value *output,
                      struct result_note *note)
{
    const struct source_info *image = lowering->sources->image;
    struct warnings *warnings = lowering->sources->warnings;
    if (output[OUTPUT_RECOMPRESS].choice != RECOMPRESS_CHANGED || image->block_bytes == 0 ||
        note->options.codec != codec_named("jpeg"))
        return true;
    if (image->blocks_unfit)
        return key_fail(lowering->error, "recompress",
                        "cannot be changed for this JPEG, which %s; send all", image->blocks_unfit);
    /* The decoder shrinks only for a resize. */
    const enum effect effect = lowering->sources->shrink > 1
                                   ? MOVES
                                   : greatest_effect(lowering, lowering->planner.picture);
    if (effect == MOVES)
        return key_fail(lowering->error, "recompress",
                        "cannot be changed with a step that moves pixels, such as resize, crop, "
                        "rotate or flip; send all");
    if (effect == CHANGES_ALL)
        warnings_add(warnings, "recompress=changed kept no block, since a step with no regions or "
                               "a colour conversion covers the whole image");
    if (output[OUTPUT_QUALITY].given)
        warnings_add(warnings,
                     "quality was not used, since recompress=changed keeps the JPEG's own");

    note->options.keeps_blocks = true;
    note->options.turn = turn_of(lowering);
    note->colour.density = image->colour.density;
    note->colour.orientation = image->orientation > 1 ? image->orientation : 0;
    return lower_marks(lowering, effect == CHANGES_ALL);
}
