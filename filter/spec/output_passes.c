#include "filter/spec/output_passes.h"

#include "filter/spec/output_keys.h"

static bool swaps_axes(int orientation)
{
    return orientation >= 5;
}

static bool lower_orientation(int orientation, struct planner *planner, struct error *error)
{
    if (orientation < 2 || orientation > 8)
        return true;
    /* Which of the stored axes each EXIF orientation reads backwards. */
    static const struct {
        bool x, y;
    } backwards[] = {[2] = {true, false}, [3] = {true, true}, [4] = {false, true},
                     [6] = {false, true}, [7] = {true, true}, [8] = {true, false}};
    const struct shape stored = planner->shape;
    struct pass pass = planner_pass(planner, PRIMITIVE_REMAP);
    pass.remap.origin_x = backwards[orientation].x ? stored.width - 1 : 0;
    pass.remap.origin_y = backwards[orientation].y ? stored.height - 1 : 0;
    pass.remap.step_x = backwards[orientation].x ? -1 : 1;
    pass.remap.step_y = backwards[orientation].y ? -1 : 1;
    pass.remap.transpose = swaps_axes(orientation);
    if (pass.remap.transpose) {
        pass.target.width = stored.height;
        pass.target.height = stored.width;
    }
    return planner_add(planner, &pass, error);
}

static bool lower_depth(int depth, struct planner *planner, struct error *error)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_DEPTH);
    pass.target.depth = depth;
    return depth == pass.source.depth || planner_add(planner, &pass, error);
}

static bool is_grey(int colour)
{
    return colour == (colour & 0xff) * 0x010101;
}

static bool lower_flatten(int colour, struct planner *planner, struct error *error)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_FLATTEN);
    for (int c = 0; c < 3; c++)
        pass.flatten.background[c] = (uint8_t)(colour >> (16 - 8 * c));
    pass.target.channels = is_grey(colour) ? shape_colours(pass.source) : 3;
    return planner_add(planner, &pass, error);
}

bool output_lower_opening(const struct value *output, const struct source_info *source,
                          struct colour_outcome *colour, struct planner *planner,
                          struct error *error)
{
    const int orientation = output[OUTPUT_ORIENT].flag ? source->orientation : 1;
    const struct density density = source->colour.density;
    *colour = (struct colour_outcome){.written = source->colour};
    if (swaps_axes(orientation))
        colour->written.density = (struct density){density.y, density.x};
    return lower_orientation(orientation, planner, error) &&
           lower_depth(MAX(output[OUTPUT_DEPTH].integer, planner->shape.depth), planner, error) &&
           (output[OUTPUT_PROFILE].choice == PROFILE_KEEP ||
            colour_lower_to_srgb(colour, planner, error));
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
        shape_colours(planner->shape) == 1 && (!flattens || is_grey(background));
    return colour_lower_for_format(colour, options, stays_grey, planner, error) &&
           (!eight_bits || lower_depth(8, planner, error)) &&
           (!flattens || lower_flatten(background, planner, error));
}
