#include "filter/planner/colour_map.h"

static const float *tabulate(struct planner *planner, const struct space *space, int channel,
                             struct error *error)
{
    const int top = shape_top(planner->shape);
    float *curve = planner_table(planner, (size_t)top + 1, sizeof *curve, error);
    for (int level = 0; curve && level <= top; level++)
        curve[level] = table_weight(top * space_light(space, channel, (double)level / top));
    return curve;
}

bool colour_map_lower(struct planner *planner, const struct space *space, bool keeps_primaries,
                      struct error *error)
{
    struct pass pass = planner_pass(planner, PRIMITIVE_COLOUR_MAP);
    struct colour_map *map = &pass.colour_map;
    const int colours = shape_colours(pass.source);
    for (int c = 0; c < colours; c++) {
        const bool as_first = c > 0 && space->curves[c] == space->curves[0];
        map->curves[c] = as_first ? map->curves[0] : tabulate(planner, space, c, error);
        if (!map->curves[c])
            return false;
        for (int i = 0; i < colours; i++)
            map->matrix[c][i] = table_weight(keeps_primaries ? c == i : space->to_srgb[c][i]);
    }
    return planner_levels_from_light(planner, ALPHA_KEEP, &pass.levels, error) &&
           planner_add(planner, &pass, error);
}
