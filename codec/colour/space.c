#include "codec/colour/space.h"

#include <lcms2_plugin.h>
#include <math.h>
#include <string.h>

#include "codec/byte_order.h"

/* Real matrices stay far below this. Primaries that lie on one line give infinities. */
#define MAX_MATRIX_ENTRY 100.0

size_t space_bytes(const struct description *description)
{
    return lcms_bytes(description->profile);
}

static cmsCIExyY at_full_light(struct chromaticity point)
{
    return (cmsCIExyY){point.x, point.y, 1};
}

/* `curve` may be NULL for none. */
static cmsHPROFILE create_rgb(cmsContext context, const struct primaries *primaries,
                              cmsToneCurve *curve)
{
    const cmsCIExyY white = at_full_light(primaries->white);
    const cmsCIExyYTRIPLE corners = {at_full_light(primaries->red), at_full_light(primaries->green),
                                     at_full_light(primaries->blue)};
    cmsToneCurve *const curves[] = {curve, curve, curve};
    return cmsCreateRGBProfileTHR(context, &white, &corners, curve ? curves : NULL);
}

/* The matrix from a profile's light to XYZ. */
static bool read_colorants(cmsHPROFILE profile, cmsMAT3 *matrix)
{
    static const cmsTagSignature tags[] = {cmsSigRedColorantTag, cmsSigGreenColorantTag,
                                           cmsSigBlueColorantTag};
    for (int c = 0; c < 3; c++) {
        const cmsCIEXYZ *colorant = profile ? cmsReadTag(profile, tags[c]) : NULL;
        if (!colorant)
            return false;
        matrix->v[VX].n[c] = colorant->X;
        matrix->v[VY].n[c] = colorant->Y;
        matrix->v[VZ].n[c] = colorant->Z;
    }
    return true;
}

static bool find_matrix(struct space *space)
{
    cmsHPROFILE srgb = create_rgb(space->lcms.context, &srgb_primaries, NULL);
    cmsMAT3 to_xyz, srgb_to_xyz, xyz_to_srgb, to_srgb, from_srgb;
    bool sound = read_colorants(space->lcms.profile, &to_xyz) &&
                 read_colorants(srgb, &srgb_to_xyz) && _cmsMAT3inverse(&srgb_to_xyz, &xyz_to_srgb);
    if (srgb)
        cmsCloseProfile(srgb);
    if (sound)
        _cmsMAT3per(&to_srgb, &xyz_to_srgb, &to_xyz);
    /* Primaries on one line have no inverse, and nothing can then be converted back to them. */
    if (sound && !_cmsMAT3inverse(&to_srgb, &from_srgb))
        _cmsMAT3identity(&from_srgb);
    for (int i = 0; sound && i < 9; i++) {
        space->from_srgb[i / 3][i % 3] = from_srgb.v[i / 3].n[i % 3];
        space->to_srgb[i / 3][i % 3] = to_srgb.v[i / 3].n[i % 3];
        sound = fabs(space->to_srgb[i / 3][i % 3]) < MAX_MATRIX_ENTRY;
    }
    return sound;
}

static bool read_curves(struct space *space)
{
    static const cmsTagSignature tags[] = {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
    for (int c = 0; c < 3; c++)
        space->curves[c] = cmsReadTag(space->lcms.profile, tags[c]);
    return space->curves[0] && space->curves[1] && space->curves[2];
}

/* A grey profile may hold light, lightness or tables. Converting a ramp gives its curve in every
 * case. */
static bool sample_grey_curve(struct space *space)
{
    enum { STEPS = 4 * 255 }; /* So that each 8-bit level is one of the samples. */
    if (!lcms_link(&space->lcms, (struct bytes){0}, TYPE_GRAY_FLT, TYPE_RGB_FLT))
        return false;
    float light[STEPS + 1];
    for (int i = 0; i <= STEPS; i++) {
        float rgb[3];
        cmsDoTransform(space->lcms.transform, &(float){(float)i / STEPS}, rgb, 1);
        light[i] = (float)transfer_light(&srgb_transfer, fmin(fmax(rgb[1], 0), 1));
    }
    space->grey_curve = cmsBuildTabulatedToneCurveFloat(space->lcms.context, STEPS + 1, light);
    for (int c = 0; c < 3; c++) {
        space->curves[c] = space->grey_curve;
        space->to_srgb[c][c] = space->from_srgb[c][c] = 1;
    }
    return space->grey_curve != NULL;
}

/* The many sRGB profiles in use differ in their last digits. Converting by them would only cost
 * time and tint the darkest channel of strong colours. */
static bool is_srgb(const struct space *space)
{
    for (int i = 0; i < 9; i++)
        if (fabs(space->to_srgb[i / 3][i % 3] - (i / 3 == i % 3)) > 0.002)
            return false;
    for (int level = 0; level <= 255; level++) {
        const double least = transfer_light(&srgb_transfer, (level - 0.5) / 255);
        const double most = transfer_light(&srgb_transfer, (level + 0.5) / 255);
        for (int c = 0; c < 3; c++) {
            const double light = space_light(space, c, level / 255.0);
            if (light < least || light > most)
                return false;
        }
    }
    return true;
}

static enum space_kind work_out(struct space *space)
{
    struct lcms *lcms = &space->lcms;
    bool sound;
    if (space->description.profile.size == 0) {
        if (lcms_start(lcms, space_bytes(&space->description)))
            lcms->profile = create_rgb(lcms->context, &space->description.primaries, NULL);
        sound = lcms->profile && find_matrix(space);
    } else if (!lcms_open(lcms, space->description.profile)) {
        sound = false;
    } else if (cmsGetColorSpace(lcms->profile) == cmsSigGrayData) {
        sound = sample_grey_curve(space);
    } else if (cmsIsCLUT(lcms->profile, INTENT_PERCEPTUAL, LCMS_USED_AS_INPUT)) {
        return SPACE_TABLES; /* They outrank a matrix that the profile may also have. */
    } else {
        sound = read_curves(space) && find_matrix(space);
    }
    return !sound ? SPACE_BROKEN : is_srgb(space) ? SPACE_SRGB : SPACE_MATRIX;
}

void space_open(struct space *space, const struct description *description)
{
    *space = (struct space){.description = *description};
    space->kind = work_out(space);
}

void space_close(struct space *space)
{
    if (space->grey_curve)
        cmsFreeToneCurve(space->grey_curve);
    lcms_close(&space->lcms);
}

double space_light(const struct space *space, int channel, double level)
{
    const struct description *description = &space->description;
    double light;
    if (space->curves[channel])
        light = cmsEvalToneCurveFloat(space->curves[channel], (float)level);
    else if (description->tone_mapped_light)
        light = description->tone_mapped_light(level);
    else
        light = transfer_light(&description->transfer, level);
    return fmin(fmax(light, 0), 1); /* fmax() also turns a false curve's NaN into 0. */
}

static cmsToneCurve *create_curve(cmsContext context, const struct transfer *transfer)
{
    enum { POWER_WITH_STRAIGHT_FOOT = 4 }; /* lcms2's number for this kind of curve. */
    const double numbers[] = {transfer->gamma, transfer->a, transfer->b, transfer->c, transfer->d};
    return cmsBuildParametricToneCurve(context, POWER_WITH_STRAIGHT_FOOT, numbers);
}

static size_t save(cmsHPROFILE profile, uint8_t out[SPACE_MAX_PROFILE_BYTES])
{
    /* lcms2 writes the time. A fixed date makes the same request give the same bytes. */
    enum { DATE_AT = 24 };
    static const uint8_t date[12] = {2000 >> 8, 2000 & 0xff, 0, 1, 0, 1};
    cmsUInt32Number size = SPACE_MAX_PROFILE_BYTES;
    const bool saved = cmsSaveProfileToMem(profile, out, &size);
    cmsCloseProfile(profile);
    memcpy(out + DATE_AT, date, sizeof date);
    return saved ? load_be32(out) : 0; /* lcms2 leaves `size` as it was. */
}

size_t space_write_profile(struct space *space, enum profile_form form,
                           uint8_t out[SPACE_MAX_PROFILE_BYTES])
{
    cmsContext context = space->lcms.context;
    cmsToneCurve *curve;
    if (form == FORM_RGB_WITH_SRGB_CURVE)
        curve = create_curve(context, &srgb_transfer);
    else if (space->grey_curve)
        curve = cmsDupToneCurve(space->grey_curve);
    else
        curve = create_curve(context, &space->description.transfer);
    if (!curve)
        return 0;
    cmsHPROFILE profile = form == FORM_GREY
                              ? cmsCreateGrayProfileTHR(context, cmsD50_xyY(), curve)
                              : create_rgb(context, &space->description.primaries, curve);
    cmsFreeToneCurve(curve);
    return profile ? save(profile, out) : 0;
}
