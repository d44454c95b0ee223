/* The decoder keeps its coefficients, and the encoder uses them for each MCU that has no mark (see
 * marks.h). It reads the upright result through the EXIF turn, so no pass turns that back. */
#include "filter/lower/recompress.h"

#include "filter/lower/marks.h"
#include "filter/planner/buffers.h"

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
                        "cannot keep the blocks of this JPEG, which %s; use recompress=all",
                        image->blocks_unfit);
    /* The decoder shrinks only for a resize. */
    const enum effect effect =
        lowering->sources->shrink > 1 ? MOVES : marks_greatest_effect(lowering);
    if (effect == MOVES)
        return key_fail(lowering->error, "recompress",
                        "cannot keep any block after a step that moves pixels, such as resize, "
                        "crop, rotate or flip; use recompress=all");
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
    return marks_lower(lowering, effect == CHANGES_ALL);
}
