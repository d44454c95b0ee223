#include "filter/spec/output_passes.h"

#include "filter/planner/mixing.h"
#include "filter/planner/resize.h"
#include "filter/spec/output_keys.h"

static bool lower_flatten(int colour, struct planner *planner, struct error *error)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_FLATTEN);
    for (int c = 0; c < 3; c++)
        pass.flatten.background[c] = (uint8_t)(colour >> (16 - 8 * c));
    pass.target.channels = colour_is_grey(colour) ? shape_colours(pass.source) : 3;
    return planner_add(planner, &pass, error);
}

int output_orientation(const struct value *output, const struct source_info *source)
{
    const struct value *orient = &output[OUTPUT_ORIENT];
    return orient->flag && (orient->given || !source->orientation_is_opt_in) ? source->orientation
                                                                             : 1;
}

bool output_lower_upright(const struct value *output, const struct source_info *source,
                          struct planner *planner, struct error *error)
{
    return planner_orient(planner, output_orientation(output, source), error);
}

struct colour_info output_upright_colour(const struct value *output,
                                         const struct source_info *source)
{
    struct colour_info colour = source->colour;
    if (orientation_swaps_axes(output_orientation(output, source)))
        colour.density = density_turned(colour.density);
    return colour;
}

static bool lower_summary(const struct codec *codec, struct planner *planner, struct error *error)
{
    const struct shape shape = planner->shape;
    return !codec->summary_side || MAX(shape.width, shape.height) <= codec->summary_side ||
           resize_lower_side(planner, shape.width >= shape.height ? AXIS_X : AXIS_Y,
                             codec->summary_side, error);
}

bool output_lower_closing(const struct value *output, const struct file_options *options,
                          struct colour_outcome *colour, struct planner *planner,
                          struct error *error)
{
    const struct codec *codec = options->codec;
    const int background = output[OUTPUT_BACKGROUND].integer;
    const bool eight_bits = !codec->holds.sixteen_bits || output[OUTPUT_DEPTH].integer == 8;
    const bool flattens = !codec->holds.alpha && shape_has_alpha(planner->shape);
    const bool stays_grey =
        shape_colours(planner->shape) == 1 && (!flattens || colour_is_grey(background));
    return lower_summary(codec, planner, error) &&
           colour_lower_for_format(colour, options, stays_grey, planner, error) &&
           (!eight_bits || planner_set_depth(planner, 8, error)) &&
           (!flattens || lower_flatten(background, planner, error));
}
