/* lcms2 on a profile that a stranger sent, within a bound on its memory and time. This needs only
 * lcms2 and the C library. One thread at a time, but for cmsDoTransform(). */
#pragma once

#include <lcms2.h>

#include "core/base.h"

/* Must not move while it is open. */
struct lcms {
    cmsContext context;
    cmsHPROFILE profile;
    cmsHTRANSFORM transform; /* NULL until lcms_link(). */
    size_t bytes_left;
};

/* The most that lcms2 may allocate for a profile. One that needs more counts as broken. */
size_t lcms_bytes(struct bytes profile);

/* An empty profile is sRGB. False for a broken one. Call lcms_close() either way; it also accepts a
 * zeroed struct. */
bool lcms_open(struct lcms *lcms, struct bytes profile);
void lcms_close(struct lcms *lcms);

/* In place of lcms_open(): makes only the context. lcms_close() closes any `profile` set later. */
bool lcms_start(struct lcms *lcms, size_t most_bytes);

/* Builds the transform to the profile `target`, or to sRGB if that is empty, by the perceptual
 * intent, between two of lcms2's pixel formats. It copies alpha. For integer formats this samples
 * the whole colour space, which takes tens of milliseconds. False if the profile is broken, or is
 * not for such pixels. A target allows lcms2 its own lcms_bytes() more. */
bool lcms_link(struct lcms *lcms, struct bytes target, cmsUInt32Number from, cmsUInt32Number to);
