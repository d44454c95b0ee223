/* What a result is to keep of its source's EXIF and XMP. Plain data, which goes to the helper. */
#pragma once

#include "codec/codec.h"

enum metadata_group {
    METADATA_LOCATION,
    METADATA_TIME,
    METADATA_CAMERA,
    METADATA_RIGHTS,
    METADATA_PANORAMA,
};

/* In that order. The list ends with NULL. */
extern const char *const metadata_group_names[];

enum { METADATA_MAX_RESULTS = 16 };

/* The part of one picture that another shows, in fractions of the first's sides: x, then y. It is
 * all zeros if the other is more than a scaled rectangle of it: turned, mirrored or padded. */
struct shown_part {
    double start[2], length[2];
};

#define SHOWN_WHOLE ((struct shown_part){.length = {1, 1}})

/* Where `inner`, a part of `outer`, lies in the picture that `outer` is a part of. */
static inline struct shown_part shown_part_within(struct shown_part outer, struct shown_part inner)
{
    for (int axis = 0; axis < 2; axis++) {
        outer.start[axis] += inner.start[axis] * outer.length[axis];
        outer.length[axis] *= inner.length[axis];
    }
    return outer;
}

struct metadata_order {
    unsigned groups; /* A bit for each enum metadata_group. */

    /* For a panorama. These sides are those of the upright pictures. */
    int source_sides[2], sides[2];
    struct shown_part part;

    /* What EXIF is to say of the result's file. */
    struct shape stored;
    int orientation;
    struct density density;
    bool is_srgb;
};
