#include "filter/spec/output_passes.h"

#include "filter/spec/output_keys.h"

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
    pass.remap.transpose = orientation >= 5;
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

static bool lower_flatten(int colour, struct planner *planner, struct error *error)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_FLATTEN);
    uint8_t *background = pass.flatten.background;
    for (int c = 0; c < 3; c++)
        background[c] = (uint8_t)(colour >> (16 - 8 * c));
    const bool grey = background[0] == background[1] && background[1] == background[2];
    pass.target.channels = grey ? shape_colours(pass.source) : 3;
    return planner_add(planner, &pass, error);
}

bool output_lower_opening(const struct value *output, int orientation, struct planner *planner,
                          struct error *error)
{
    return lower_orientation(output[OUTPUT_ORIENT].flag ? orientation : 1, planner, error) &&
           lower_depth(MAX(output[OUTPUT_DEPTH].integer, planner->shape.depth), planner, error);
}

bool output_lower_closing(const struct value *output, const struct codec *codec,
                          struct planner *planner, struct error *error)
{
    const bool eight_bits = !codec->holds.sixteen_bits || output[OUTPUT_DEPTH].integer == 8;
    if (eight_bits && !lower_depth(8, planner, error))
        return false;
    return codec->holds.alpha || !shape_has_alpha(planner->shape) ||
           lower_flatten(output[OUTPUT_BACKGROUND].integer, planner, error);
}
