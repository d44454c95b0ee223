/* Converts decoded frames to sRGB on the host, for an RGB profile that holds tables rather than a
 * matrix. One thread at a time. */
#pragma once

#include "codec/colour/lcms.h"
#include "core/image.h"
#include "core/work.h"

/* Starts zeroed, and must not move after its first run. */
struct converter {
    struct lcms lcms;
    bool broken; /* The profile could not be used, so frames are left as they are. */
};

/* The most that it allocates: 0 for an empty profile. */
size_t converter_bytes(struct bytes profile);

/* Converts in place. Every call must have the same profile and layout. Fails only with
 * ERROR_STOPPED. */
bool converter_run(struct converter *converter, struct bytes profile, const struct image *frame,
                   struct work *work, struct error *error);
void converter_close(struct converter *converter);
