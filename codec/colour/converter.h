/* Converts decoded RGB frames on the host, where a matrix to sRGB will not do: from a profile that
 * holds tables, or to another profile. One thread at a time. */
#pragma once

#include "codec/colour/lcms.h"
#include "core/image.h"
#include "core/work.h"

/* RGB profiles. An empty one is sRGB. */
struct conversion {
    struct bytes from, to;
};

static inline bool conversion_is_needed(struct conversion conversion)
{
    return conversion.from.size > 0 || conversion.to.size > 0;
}

/* Starts zeroed, and must not move after its first run. */
struct converter {
    struct lcms lcms;
    bool broken; /* A profile could not be used, so frames are left as they are. */
};

/* The most that it allocates: 0 if no conversion is needed. */
size_t converter_bytes(struct conversion conversion);

/* Converts in place. Every call must have the same profiles and layout. Fails only with
 * ERROR_STOPPED. */
bool converter_run(struct converter *converter, struct conversion conversion,
                   const struct image *frame, struct work *work, struct error *error);
void converter_close(struct converter *converter);
