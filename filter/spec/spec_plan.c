/* Lowers a whole spec: the pictures, the shared steps, and then each result's. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "filter/planner/lanczos.h"
#include "filter/spec/output_format.h"
#include "filter/spec/output_passes.h"
#include "filter/spec/spec_state.h"
#include "filter/spec/step.h"
#include "filter/spec/step_passes.h"

struct lowering {
    const struct spec *spec;
    const struct plan_sources *sources;
    bool to_srgb; /* The image is converted before any step. */
    struct planner planner;
    struct picture upright;
    struct extent extents[2]; /* Of that, if the decoder shrinks it. */
    struct warnings unplaced; /* The planner's, until it is known what they are about. */
    struct plan_notes *notes;
    struct error *error;
};

/* A picture on its way to a result. */
struct branch {
    struct picture picture;
    struct colour_outcome colour;
};

static int picture_count(const struct plan_sources *sources)
{
    return sources->pictures ? sources->pictures->count : 0;
}

static bool check_orientation_is_agreed(const struct lowering *lowering, struct step_list list)
{
    const struct source_info *image = lowering->sources->image;
    if (!image->browsers_ignore_orientation || image->orientation <= 1 ||
        lowering->spec->output[OUTPUT_ORIENT].given)
        return true;
    for (int i = 0; i < list.count; i++)
        if (regions_given(list.steps[i].regions))
            return key_fail(lowering->error, "orient",
                            "is required with regions or a mask on this file, whose EXIF "
                            "orientation browsers ignore and other programs apply: send false if "
                            "they were measured in a browser or on the stored pixels, and true if "
                            "on the turned picture");
    return true;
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
                    "the image to %dx%d; turn the mask likewise, or send orient=false",
                    mask.width, mask.height, image->shape.height, image->shape.width);
}

/* Passes on a step's warnings with its place. `owner` is what comes before "steps" in that. */
static void warn_of_step(struct lowering *lowering, const struct step *step, const char *owner,
                         int index)
{
    struct phrase warning, place = {""};
    if (step->op->warn && step->op->warn(step, &warning))
        warnings_add(&lowering->unplaced, "%s", warning.text);
    if (lowering->spec->kind == SPEC_PROCESS)
        snprintf(place.text, sizeof place.text, "%s%s[%d]", owner, steps_key.name, index);
    warnings_move(lowering->sources->warnings, &lowering->unplaced, place.text);
}

/* A shrunk picture's last row and column may stand for fewer stored ones than the others do. If it
 * is turned or mirrored, they may come first. */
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

static bool add_inputs(struct lowering *lowering)
{
    const struct plan_sources *sources = lowering->sources;
    const struct value *output = lowering->spec->output;
    struct planner *planner = &lowering->planner;
    const struct shape decoded = shape_shrunk(sources->image->shape, MAX(sources->shrink, 1));
    planner_add_input(planner, (struct plan_input){decoded, .donated = true});
    if (!output_lower_upright(output, sources->image, planner, lowering->error))
        return false;
    lowering->upright = planner_current(planner);
    if (sources->shrink > 1)
        note_extents(lowering, planner->plan->pass_count > 0 ? planner->plan->passes : NULL);
    for (int i = 0; i < picture_count(sources); i++) {
        struct shape shape = sources->picture_infos[i]->shape;
        if (sources->pictures->items[i].use == PICTURE_MASK)
            shape.channels = 1;
        planner_add_input(planner, (struct plan_input){.shape = shape});
        if (!output_lower_upright(output, sources->picture_infos[i], planner, lowering->error))
            return false;
        planner->extras[i] = planner_current(planner);
    }
    return true;
}

/* Has the host bring each colour overlay to the image's colour space. */
static bool note_overlay_colours(struct lowering *lowering)
{
    const struct plan_sources *sources = lowering->sources;
    struct planner *planner = &lowering->planner;
    for (int i = 0; i < picture_count(sources); i++) {
        const struct source_info *picture = sources->picture_infos[i], *image = sources->image;
        struct conversion conversion = {0};
        if (sources->pictures->items[i].use != PICTURE_OVERLAY ||
            shape_colours(picture->shape) == 1)
            continue;
        if (!colour_as_rgb_profile(&picture->colour, picture->shape, &conversion.from, planner,
                                   lowering->error) ||
            (!lowering->to_srgb &&
             !colour_as_rgb_profile(&image->colour, image->shape, &conversion.to, planner,
                                    lowering->error)))
            return false;
        warnings_move(sources->warnings, &lowering->unplaced, sources->pictures->items[i].field);
        if (!bytes_equal(conversion.from, conversion.to))
            lowering->notes->conversions[1 + i] = conversion;
    }
    return true;
}

static bool lower_steps(struct lowering *lowering, struct step_list list, const char *owner,
                        struct colour_outcome *colour)
{
    struct planner *planner = &lowering->planner;
    const struct step_list shared = lowering->spec->shared;
    const bool leads = shared.count == 0 || list.steps == shared.steps;
    for (int i = 0; i < list.count; i++) {
        struct step step = list.steps[i];
        if (leads && i == 0 && lowering->sources->shrink > 1)
            step.shrunk = lowering->extents;
        const int colours = shape_colours(planner->shape);
        if (!planner_continue(planner, lowering->error) ||
            !check_mask_is_upright(lowering, &step) ||
            !step_lower(&step, planner, lowering->error) ||
            (shape_colours(planner->shape) > colours &&
             !colour_follow_to_rgb(colour, planner, lowering->error)))
            return lowering->spec->kind == SPEC_PROCESS &&
                   key_fail_within(lowering->error, steps_key.name, i);
        warn_of_step(lowering, &list.steps[i], owner, i);
        if (step_swaps_axes(&list.steps[i]))
            colour->written.density = density_turned(colour->written.density);
    }
    return true;
}

static bool lower_shared(struct lowering *lowering, int depth, struct branch *shared)
{
    struct planner *planner = &lowering->planner;
    shared->colour = (struct colour_outcome){
        .written = output_upright_colour(lowering->spec->output, lowering->sources->image)};
    planner_return_to(planner, lowering->upright);
    if (!planner_set_depth(planner, depth, lowering->error) ||
        (lowering->to_srgb && !colour_lower_to_srgb(&shared->colour, planner, lowering->error)) ||
        !lower_steps(lowering, lowering->spec->shared, "", &shared->colour))
        return false;
    shared->picture = planner_current(planner);
    return true;
}

static bool lower_result(struct lowering *lowering, int index, struct branch branch)
{
    const struct result_spec *result = &lowering->spec->results[index];
    struct planner *planner = &lowering->planner;
    struct plan_notes *notes = lowering->notes;
    struct result_note *note = &notes->results[index];
    planner_return_to(planner, branch.picture);
    char owner[32];
    snprintf(owner, sizeof owner, "%s[%d].", outputs_key.name, index);
    if (!lower_steps(lowering, result->own, owner, &branch.colour))
        return false;
    *note = (struct result_note){.width = planner->shape.width, .height = planner->shape.height};
    memcpy(note->name, result->name, sizeof note->name);
    if (!format_choose(result->output, lowering->sources, planner->shape, &note->options,
                       lowering->error) ||
        !output_lower_closing(result->output, &note->options, &branch.colour, planner,
                              lowering->error))
        return false;
    planner_add_result(planner);
    note->colour = branch.colour.written;
    notes->broken_colour |= branch.colour.broken;
    if (branch.colour.host_profile.size > 0)
        notes->conversions[0].from = branch.colour.host_profile;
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
        if (shared->picture.shape.width == 0 && !lower_shared(lowering, depth, shared))
            return false;
        if (!lower_result(lowering, i, *shared))
            return spec_fail_within_result(spec->has_outputs, i, lowering->error);
    }
    return true;
}

static struct plan *make_plan(const struct spec *spec, const struct plan_sources *sources,
                              bool to_srgb, struct plan_notes *notes, struct error *error)
{
    struct lowering lowering = {spec, sources, to_srgb, .notes = notes, .error = error};
    memset(notes->conversions, 0, sizeof notes->conversions);
    notes->broken_colour = false;
    if (!planner_start(&lowering.planner, sources->max_pixels, sources->work, error))
        return NULL;
    lowering.planner.warnings = &lowering.unplaced;
    if (add_inputs(&lowering) && note_overlay_colours(&lowering) && lower_results(&lowering) &&
        planner_finish(&lowering.planner, error))
        return lowering.planner.plan;
    plan_destroy(lowering.planner.plan);
    return NULL;
}

struct plan *spec_plan(const struct spec *spec, const struct plan_sources *sources,
                       struct plan_notes *notes, struct error *error)
{
    const bool to_srgb = spec->output[OUTPUT_PROFILE].choice == PROFILE_SRGB;
    if (!format_check_frames(spec, sources, error))
        return NULL;
    if (sources->image->animated && sources->image->frames == 1)
        warnings_add(sources->warnings, "the source is animated; this is its first frame");
    struct plan *plan = make_plan(spec, sources, to_srgb, notes, error);
    if (!plan || to_srgb || notes->conversions[0].from.size == 0)
        return plan;
    /* Some result needs the host to convert the image, which then holds for all of them. */
    plan_destroy(plan);
    return make_plan(spec, sources, true, notes, error);
}
