/* A colour description, worked out by lcms2 into a curve for each channel and a matrix. This takes
 * up to a millisecond or so. One thread at a time. */
#pragma once

#include "codec/colour/description.h"
#include "codec/colour/lcms.h"

enum space_kind {
    SPACE_BROKEN, /* Browsers show such a picture as sRGB. */
    SPACE_SRGB,   /* Or so near it that nothing else can have been meant. */
    SPACE_MATRIX,
    SPACE_TABLES, /* An RGB profile that needs codec/colour/converter.h. */
};

/* Must not move while it is open. */
struct space {
    enum space_kind kind;
    double to_srgb[3][3]; /* For SPACE_MATRIX: from its light to sRGB's. */
    double from_srgb[3][3];

    struct description description;
    struct lcms lcms;
    const cmsToneCurve *curves[3]; /* NULL unless they come from a profile. */
    cmsToneCurve *grey_curve;
};

/* The most that an open space allocates. */
size_t space_bytes(const struct description *description);

/* Borrows the description's profile. Close it whatever its kind. */
void space_open(struct space *space, const struct description *description);
void space_close(struct space *space);

/* The rest is for SPACE_MATRIX. */

/* The light that a channel's level stands for, both from 0 to 1. PQ and HLG are tone-mapped. */
double space_light(const struct space *space, int channel, double level);

enum { SPACE_MAX_PROFILE_BYTES = 16384 };
enum profile_form {
    FORM_GREY,
    FORM_RGB,
    FORM_RGB_WITH_SRGB_CURVE,
};

/* Writes an ICC profile of the space, and returns its size; 0 if memory runs out. Not for PQ, HLG
 * or a space that already has an RGB profile. */
size_t space_write_profile(struct space *space, enum profile_form form,
                           uint8_t out[SPACE_MAX_PROFILE_BYTES]);
