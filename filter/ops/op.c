#include "filter/ops/op.h"

static const struct key border_key = {
    "border", .type = KEY_CHOICE,
    .choices = CHOICES([BORDER_CLAMP] = "clamp", [BORDER_REFLECT] = "reflect",
                       [BORDER_MIRROR] = "mirror", [BORDER_WRAP] = "wrap", [BORDER_ZERO] = "zero"),
    .help = "What lies beyond the image's edge: the edge pixel repeated (clamp), the image "
            "reflected with its edge pixel (reflect) or without it (mirror), the opposite side "
            "(wrap), or transparent black (zero)."};

static const struct key linear_key = {
    "linear", .type = KEY_BOOLEAN,
    .help = "Filters in linear light, by the sRGB curve, so that bright detail keeps its energy."};

static const struct key isolate_key = {
    "isolate", .type = KEY_BOOLEAN,
    .help = "Lets only covered pixels feed the blur, so that a sharp subject leaves no halo. Needs "
            "regions, mask or find."};

static const struct key soft_key = {
    "soft", .type = KEY_BOOLEAN,
    .help = "Cross-fades by the mask's level, which leaves the picture readable under any level "
            "but the top one. Without it, whatever the mask half covers is wholly hidden."};

static const struct key vary_key = {
    "vary", .type = KEY_BOOLEAN,
    .help =
        "Lets the coverage scale the blur, as a lens does, instead of fading one blur in. Needs "
        "regions, mask or find."};

static const struct key_list border_keys = {&border_key, 1}, linear_keys = {&linear_key, 1},
                             isolate_keys = {&isolate_key, 1}, soft_keys = {&soft_key, 1},
                             vary_keys = {&vary_key, 1};
const struct key_list *const shared_key_lists[] = {&border_keys,  &linear_keys, &regions_keys,
                                                   &isolate_keys, &soft_keys,   &vary_keys};

bool step_seeks(const struct step *step, struct sought *sought)
{
    const struct value *regions = step->regions;
    if (!regions[REGIONS_FIND].given)
        return step->op->seeks && step->op->seeks(step, sought);
    *sought =
        (struct sought){regions[REGIONS_FIND].choice, (float)regions[REGIONS_CONFIDENCE].number,
                        (float)regions[REGIONS_MIN_FACE].number};
    return true;
}

bool step_levels(const struct step *step, struct planner *planner, struct levels *levels,
                 struct error *error)
{
    return planner_levels(planner, step->op->alpha, step->linear.flag && !step->of_alpha, levels,
                          error);
}

struct footprint step_footprint(const struct step *step, int radius_x, int radius_y)
{
    return footprint_centred(radius_x, radius_y, step->border.choice);
}
