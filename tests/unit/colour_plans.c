#include "tests/unit/colour_plans.h"

#include <lcms2.h>

#include "codec/colour/cicp.h"
#include "tests/unit/draws.h"

static size_t write_random_profile(uint8_t *out, cmsUInt32Number size)
{
    const cmsCIExyYTRIPLE primaries = {
        {0.68, 0.32, 1}, {0.1 + 0.2 * random_fraction(), 0.7, 1}, {0.15, 0.06, 1}};
    cmsToneCurve *curves[3];
    for (int c = 0; c < 3; c++)
        curves[c] = cmsBuildGamma(NULL, 1 + 2 * random_fraction());
    cmsHPROFILE profile = cmsCreateRGBProfile(cmsD50_xyY(), &primaries, curves);
    assert_true(cmsSaveProfileToMem(profile, out, &size));
    cmsCloseProfile(profile);
    cmsFreeToneCurveTriple(curves);
    return size;
}

struct plan *random_colour_plan(struct shape source)
{
    enum { BT2020 = 9, GAMMA_2_8 = 5 };
    static const uint8_t transfers[] = {CICP_TRANSFER_PQ, CICP_TRANSFER_HLG, GAMMA_2_8};
    uint8_t profile[2048];
    const struct source_info info = {
        .shape = source,
        .orientation = 1,
        .colour = {.icc = {profile, write_random_profile(profile, sizeof profile)},
                   .has_cicp = shape_colours(source) == 1 || one_in(2),
                   .cicp = {BT2020, transfers[random_between(0, 2)], CICP_RGB, CICP_FULL_RANGE}},
    };
    struct plan *plan = plan_for_source("{\"profile\":\"srgb\"}", &info);
    assert_int_equal(plan->pass_count, 1);
    assert_int_equal(plan->passes[0].primitive, PRIMITIVE_COLOUR_MAP);
    return plan;
}
