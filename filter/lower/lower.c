#include "filter/lower/lower.h"

#include <stdio.h>
#include <string.h>

#include "filter/lower/colour.h"
#include "filter/lower/find.h"
#include "filter/lower/format.h"
#include "filter/lower/marks.h"
#include "filter/lower/recompress.h"
#include "filter/lower/record.h"
#include "filter/lower/step.h"
#include "filter/spec/step.h"

/* A picture on its way to a result. */
struct branch {
    struct picture picture;
    struct colour_state colour;
    struct shown_part part; /* Of the upright image. */
    struct step_history history;
    const struct step *last_seeker;
};

static struct shape upright_shape(const struct spec *spec, const struct source_info *image)
{
    struct shape upright = image->shape;
    if (orientation_swaps_axes(output_orientation(spec->output, image))) {
        upright.width = image->shape.height;
        upright.height = image->shape.width;
    }
    return upright;
}

struct shrink spec_shrink(const struct spec *spec, const struct source_info *image)
{
    const struct shape upright = upright_shape(spec, image);
    double least = image->shrinks ? IMAGE_MAX_SIDE : 1;
    for (int i = 0; i < spec->result_count; i++) {
        const struct result_spec *result = &spec->results[i];
        const struct step_list first = spec->shared.count > 0 ? spec->shared : result->own;
        const bool allowed = result->output[OUTPUT_SHRINK_ON_LOAD].flag && first.count > 0 &&
                             first.steps->op->shrink_ratio;
        const double ratio = allowed ? first.steps->op->shrink_ratio(first.steps, upright) : 1;
        least = MIN(least, ratio);
    }
    return shrink_choose(least);
}

/* If the decoder's factor does not divide a side, the last row or column stands for fewer stored
 * pixels than the others. The resize must know at which end that lies once the picture is upright.
 */
static void note_extents(struct lowering *lowering, const struct pass *turn)
{
    const struct shape stored = lowering->sources->image->shape;
    const int factor = lowering->sources->shrink;
    const int sizes[] = {[AXIS_X] = stored.width, [AXIS_Y] = stored.height};
    const bool backwards[] = {
        [AXIS_X] = turn && turn->remap.step_x < 0, [AXIS_Y] = turn && turn->remap.step_y < 0};
    for (enum axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        const int spare = (factor - sizes[axis] % factor) % factor;
        lowering->extents[turn && turn->remap.transpose ? !axis : axis] =
            (struct extent){sizes[axis], factor, .missing = backwards[axis] ? spare : 0};
    }
}

/* Leaves the input upright, as the current picture. */
static bool add_input(struct lowering *lowering, const struct source_info *source,
                      struct plan_input input)
{
    planner_add_input(&lowering->planner, input);
    return planner_orient(&lowering->planner, output_orientation(lowering->spec->output, source),
                          lowering->error);
}

static bool add_inputs(struct lowering *lowering)
{
    const struct plan_sources *sources = lowering->sources;
    struct planner *planner = &lowering->planner;
    const struct shape decoded = shape_shrunk(sources->image->shape, MAX(sources->shrink, 1));
    if (!add_input(lowering, sources->image, (struct plan_input){decoded, .donated = true}))
        return false;
    lowering->upright = planner_current(planner);
    if (sources->shrink > 1)
        note_extents(lowering, planner->plan->pass_count > 0 ? planner->plan->passes : NULL);
    for (int i = 0; i < lowering->picture_count; i++) {
        const bool is_mask = sources->pictures->items[i].use == PICTURE_MASK;
        struct shape shape = sources->picture_infos[i]->shape;
        shape.channels = is_mask ? 1 : shape.channels;
        if (!add_input(lowering, sources->picture_infos[i], (struct plan_input){.shape = shape}) ||
            (!is_mask && !colour_match_overlay(lowering, i)))
            return false;
        planner->extras[i] = planner_current(planner);
    }
    return true;
}

/* Passes on a step's warnings with its place. `owner` is what comes before "steps" in that. */
static void warn_of_step(struct lowering *lowering, const struct step *step, const char *owner,
                         int index)
{
    struct phrase warning, place = {""};
    if (step->op->warn && step->op->warn(step, &warning))
        warnings_add(&lowering->unplaced, "%s", warning.text);
    if (step->op->hides && !step->soft.flag && regions_first_ramp(step->regions) >= 0)
        warnings_add(&lowering->unplaced, "from and to make a fade, which leaves the picture "
                                          "readable; use box to hide, or set soft for a fade");
    if (lowering->spec->kind == SPEC_PROCESS)
        snprintf(place.text, sizeof place.text, "%s%s[%d]", owner, steps_key.name, index);
    warnings_move(lowering->sources->warnings, &lowering->unplaced, place.text);
}

/* Also narrows the branch's `part` to what the step's result shows. */
static bool lower_and_follow(struct lowering *lowering, const struct step *step,
                             struct branch *branch)
{
    struct shown_part *part = &branch->part;
    const struct planner *planner = &lowering->planner;
    const struct shape before = planner->shape;
    if (!find_lower(lowering, step, &branch->colour, &branch->last_seeker))
        return false;
    if (step->op->shown_part)
        *part = shown_part_within(*part, step->op->shown_part(step, planner));
    if (!lower_step(lowering, step, &branch->history))
        return false;
    if (!step->op->shown_part &&
        (planner->shape.width != before.width || planner->shape.height != before.height))
        *part = (struct shown_part){0};
    return true;
}

static bool lower_steps(struct lowering *lowering, struct step_list list, const char *owner,
                        struct branch *branch)
{
    struct planner *planner = &lowering->planner;
    const struct step_list shared = lowering->spec->shared;
    const bool leads = shared.count == 0 || list.steps == shared.steps;
    for (int i = 0; i < list.count; i++) {
        const int first_pass = planner->plan->pass_count;
        const struct shape before = planner->shape;
        planner->shrunk =
            leads && i == 0 && lowering->sources->shrink > 1 ? lowering->extents : NULL;
        if (!lower_and_follow(lowering, &list.steps[i], branch) ||
            !colour_follow_step(lowering, &branch->colour, before, first_pass))
            return lowering->spec->kind == SPEC_PROCESS &&
                   key_fail_within(lowering->error, steps_key.name, i);
        planner->shrunk = NULL;
        warn_of_step(lowering, &list.steps[i], owner, i);
    }
    return true;
}

static bool lower_shared(struct lowering *lowering, int depth, struct branch *shared)
{
    struct planner *planner = &lowering->planner;
    planner_return_to(planner, lowering->upright);
    shared->part = SHOWN_WHOLE;
    if (!planner_set_depth(planner, depth, lowering->error) ||
        !colour_begin(lowering, &shared->colour) ||
        !lower_steps(lowering, lowering->spec->shared, "", shared))
        return false;
    shared->picture = planner_current(planner);
    return true;
}

/* A hash is made from a small copy of the result. */
static bool lower_summary(const struct codec *codec, struct planner *planner, struct error *error)
{
    const struct shape shape = planner->shape;
    return !codec->summary_side || MAX(shape.width, shape.height) <= codec->summary_side ||
           resize_lower_side(planner, shape.width >= shape.height ? AXIS_X : AXIS_Y,
                             codec->summary_side, error);
}

static bool lower_result(struct lowering *lowering, int index, struct branch branch)
{
    const struct result_spec *result = &lowering->spec->results[index];
    struct planner *planner = &lowering->planner;
    struct result_note *note = &lowering->notes->results[index];
    planner_return_to(planner, branch.picture);
    char owner[32];
    snprintf(owner, sizeof owner, "%s[%d].", outputs_key.name, index);
    if (!lower_steps(lowering, result->own, owner, &branch))
        return false;
    *note = (struct result_note){.width = planner->shape.width, .height = planner->shape.height};
    note->max_bytes = (size_t)result->output[OUTPUT_MAX_BYTES].integer;
    const struct shape upright = upright_shape(lowering->spec, lowering->sources->image);
    note->metadata = (struct metadata_order){.groups = result->output[OUTPUT_METADATA].chosen,
                                             .source_sides = {upright.width, upright.height},
                                             .sides = {note->width, note->height},
                                             .part = branch.part};
    memcpy(note->name, result->name, sizeof note->name);
    if (!format_choose(lowering, index, &note->options))
        return false;
    const bool ended = note->options.codec->is_record
                           ? record_end(lowering, &branch.history, note)
                           : lower_summary(note->options.codec, planner, lowering->error) &&
                                 colour_end(lowering, &branch.colour, result->output, note);
    if (!ended)
        return false;
    planner_add_result(planner);
    return note->options.codec->holds.few_colours
               ? marks_lower_if_covered(lowering)
               : recompress_lower(lowering, result->output, note);
}

static bool check_orientation_is_agreed(const struct lowering *lowering, struct step_list list)
{
    const struct source_info *image = lowering->sources->image;
    if (!image->browsers_ignore_orientation || image->orientation <= 1 ||
        lowering->spec->output[OUTPUT_ORIENT].given)
        return true;
    for (int i = 0; i < list.count; i++) {
        if (list.steps[i].regions[REGIONS_FIND].given && image->orientation_is_opt_in)
            return key_fail(lowering->error, "orient",
                            "is required with find on this file, whose EXIF orientation is not "
                            "applied by default: use true, since a picture that is not upright "
                            "is searched less well");
        if (regions_are_drawn(list.steps[i].regions))
            return key_fail(lowering->error, "orient",
                            "is required with regions or a mask on this file, whose EXIF "
                            "orientation browsers ignore and other programs apply: use false if "
                            "they were measured in a browser or on the stored pixels, and true if "
                            "on the turned picture");
    }
    return true;
}

/* A result must be what a request of its own would give. So if one asks for 16 bits from an 8-bit
 * source and another does not, the shared steps run at each depth. */
static bool lower_results(struct lowering *lowering)
{
    const struct spec *spec = lowering->spec;
    struct branch at_depth[2] = {0};
    for (int i = 0; i < spec->result_count; i++) {
        if (!check_orientation_is_agreed(lowering, spec->shared) ||
            !check_orientation_is_agreed(lowering, spec->results[i].own))
            return false;
        const int depth =
            MAX(spec->results[i].output[OUTPUT_DEPTH].integer, lowering->upright.shape.depth);
        struct branch *shared = &at_depth[depth == 16];
        lowering->repeats_steps = i > 0;
        if (shared->picture.shape.width == 0 && !lower_shared(lowering, depth, shared))
            return false;
        lowering->repeats_steps = false;
        if (!lower_result(lowering, i, *shared))
            return spec_fail_within_result(spec->has_outputs, i, lowering->error);
    }
    return true;
}

struct plan *spec_plan(const struct spec *spec, const struct plan_sources *sources,
                       struct plan_notes *notes, struct error *error)
{
    struct lowering lowering = {spec, sources, notes, error,
                                .picture_count = sources->pictures ? sources->pictures->count : 0};
    struct planner *planner = &lowering.planner;
    if (!format_check_frames(&lowering))
        return NULL;
    notes->last_frame = sources->image->paged ? sources->frame : SIZE_MAX;
    /* This goes round twice if a result turns out to need the image converted before any step. */
    for (bool again = false; planner_start(planner, sources->max_pixels, sources->work, error);
         again = true) {
        planner->warnings = &lowering.unplaced;
        notes->search_count = 0;
        planner->fixes_layout = sources->image->frames > 1 && !sources->image->paged;
        colour_start_plan(&lowering, again);
        const bool made =
            add_inputs(&lowering) && lower_results(&lowering) && planner_finish(planner, error);
        if (made && !colour_needs_new_plan(&lowering)) {
            find_note_buffers(&lowering);
            return planner->plan;
        }
        plan_destroy(planner->plan);
        if (!made)
            break;
    }
    return NULL;
}
