#include "filter/ops/op.h"
#include "filter/planner/mixing.h"

static const struct key keys[] = {
    {"color", .alias = "colour", .type = KEY_COLOUR, .example = "\"203040\"",
     .help = "The colour to paint, in the image's own levels."},
};

static bool lower_covered(const struct step *step, struct planner *planner,
                          const struct coverage_draft *coverage, struct error *error)
{
    return regions_are_none(step->regions) ||
           mix_fill(planner, step->values[0].integer, coverage, error);
}

static bool warn(const struct step *step, struct phrase *warning)
{
    *warning = (struct phrase){"the list of regions is empty, so nothing was filled"};
    return regions_are_none(step->regions);
}

const struct op op_fill = {
    .name = "fill",
    .summary = "Paints an opaque colour. Nothing that is wholly covered survives, in any channel.",
    .keys = KEY_LIST(keys),
    .shared = WITH_REGIONS | WITH_SOFT,
    .hides = true,
    .alpha_name = "opaque",
    .warn = warn,
    .lower_covered = lower_covered,
    .example = "{\"regions\": [{\"box\": [20, 30, 120, 70]}]}",
};
