#include "filter/ops/op.h"
#include "filter/planner/mixing.h"

enum { COLOR, OPACITY };

static const struct key keys[] = {
    [COLOR] = {"color", .alias = "colour", .type = KEY_COLOUR, .example = "\"203040\"",
               .help = "The colour to paint, in the image's own levels."},
    [OPACITY] = {"opacity", .type = KEY_NUMBER, .max = 1, .preset = 1,
                 .help = "Under 1, the colour is a tint, which hides nothing."},
};

static bool lower_covered(const struct step *step, struct planner *planner,
                          const struct coverage_draft *coverage, struct error *error)
{
    return regions_are_none(step->regions) ||
           mix_tint(planner, step->values[COLOR].integer, step->values[OPACITY].number, coverage,
                    error);
}

static bool warn(const struct step *step, struct phrase *warning)
{
    *warning = (struct phrase){"the list of regions is empty, so nothing was filled"};
    return regions_are_none(step->regions);
}

const struct op op_fill = {
    .name = "fill",
    .summary = "Paints a colour. At full opacity, nothing that is wholly covered survives, in any "
               "channel.",
    .keys = KEY_LIST(keys),
    .shared = WITH_REGIONS | WITH_SOFT,
    .hides = true,
    .alpha_name = "opaque",
    .warn = warn,
    .lower_covered = lower_covered,
    .example = "{\"regions\": [{\"box\": [20, 30, 120, 70]}]}",
};
