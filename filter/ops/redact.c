#include "filter/ops/op.h"
#include "filter/planner/mixing.h"
#include "filter/planner/mosaic.h"

enum { STYLE, COLOUR };
enum { STYLE_FILL, STYLE_PIXELATE, STYLE_BLUR };

static const struct key keys[] = {
    [STYLE] =
        {"style", .type = KEY_CHOICE, .presence = KEY_OPTIONAL,
         .choices =
             CHOICES([STYLE_FILL] = "fill", [STYLE_PIXELATE] = "pixelate", [STYLE_BLUR] = "blur"),
         .help = "With fill, nothing is kept: it is the only style for text. With pixelate "
                 "and blur, the mean colours of 4 x 4 cells are kept, as blocks or blended. "
                 "Without it, blur for found faces, and fill for all else."},
    [COLOUR] = {"color", .alias = "colour", .type = KEY_COLOUR, .example = "\"203040\"",
                .help = "The colour that fill paints, in the image's own levels."},
};

static const char *const styles_of_means[] = {"pixelate", "blur", NULL};

static const struct rule rules[] = {
    {"style", "mask", "needs style to be fill", .when = styles_of_means, .excludes = true},
    {"style", "invert", "needs style to be fill", .when = styles_of_means, .excludes = true},
    {"style", "color", "needs style to be fill", .when = styles_of_means, .excludes = true},
    {0},
};

static bool blurs_all_by_default(const struct step *step)
{
    const struct value *where = step->regions;
    return !step->values[STYLE].given && where[REGIONS_FIND].given && !where[REGIONS_LIST].given &&
           !where[REGIONS_MASK].given && !where[REGIONS_INVERT].flag;
}

static bool prepare(struct step *step, struct error *error)
{
    const int ramp = regions_first_ramp(step->regions);
    if (ramp >= 0) {
        key_fail(error, "from",
                 "makes a ramp, which would leave the picture readable; to hide the "
                 "rectangle between two corners, use box");
        return key_fail_within(error, "regions", ramp);
    }
    if (regions_find(step->regions, FIND_PERSON))
        return key_fail(error, "find",
                        "cannot be person here: that matte is made for effects, and may "
                        "leave parts of people out. Use faces, or regions");
    if (step->values[COLOUR].integer != (int)keys[COLOUR].preset && blurs_all_by_default(step))
        return key_fail(error, "color", "needs style to be fill, since found faces are blurred");
    return regions_given(step->regions) ||
           key_fail(error, "regions",
                    "is required, unless find or mask is given: say what to hide, as in %s",
                    step->op->example);
}

static bool warn(const struct step *step, struct phrase *warning)
{
    *warning = (struct phrase){"the list of regions is empty, so nothing was hidden"};
    return regions_are_none(step->regions);
}

static bool is_filled(const struct region_facts *region, const void *context)
{
    const struct step *step = context;
    const struct value *style = &step->values[STYLE];
    const bool by_default = !region->found || step->regions[REGIONS_INVERT].flag;
    return (style->given ? style->choice == STYLE_FILL : by_default) ||
           !mosaic_can_hide(region->box);
}

/* Filled regions are painted before the means are taken, so that nothing under them counts, and
 * again afterwards, to be on top. Only the second time has the feather. */
static bool lower_both(const struct step *step, struct planner *planner,
                       const struct coverage_draft *coverage, bool smooth, struct error *error)
{
    const int colour = step->values[COLOUR].integer;
    struct coverage_draft filled, averaged, unfeathered;
    return coverage_split(planner, coverage, is_filled, step, &filled, &averaged, error) &&
           coverage_unfeathered(planner, &filled, &unfeathered, error) &&
           mix_fill(planner, colour, &unfeathered, error) &&
           mosaic_lower(planner, &averaged, smooth, error) &&
           mix_fill(planner, colour, &filled, error);
}

static bool lower_styles(const struct step *step, struct planner *planner,
                         const struct coverage_draft *coverage, struct error *error)
{
    const int count = coverage->coverage.region_count, colour = step->values[COLOUR].integer;
    const bool smooth = step->values[STYLE].choice != STYLE_PIXELATE;
    const int filled = coverage_count(coverage, is_filled, step);
    if (filled == count)
        return mix_fill(planner, colour, coverage, error);
    if (filled > 0 || coverage->coverage.mask_rows)
        return lower_both(step, planner, coverage, smooth, error);
    /* Another frame may have a region to fill, and all frames must agree on grey or RGB. */
    return mix_fill(planner, colour, &(struct coverage_draft){0}, error) &&
           mosaic_lower(planner, coverage, smooth, error);
}

static bool lower_covered(const struct step *step, struct planner *planner,
                          const struct coverage_draft *coverage, struct error *error)
{
    return (regions_are_none(step->regions) || lower_styles(step, planner, coverage, error)) &&
           mix_clear(planner, error);
}

const struct op op_redact = {
    .name = "redact",
    .summary = "Hides regions of any size, with no strength to choose. It also clears the colour "
               "under every wholly clear pixel of the image.",
    .keys = KEY_LIST(keys),
    .shared = WITH_REGIONS,
    .hides = true,
    .alpha_name = "opaque for fill, or else premultiply",
    .rules = rules,
    .prepare = prepare,
    .warn = warn,
    .lower_covered = lower_covered,
    .example = "{\"regions\": [{\"box\": [20, 30, 120, 70]}]}",
};
