/* CMYK pictures, which a worker sends as sRGB. */
#pragma once

#include "codec/colour/cmyk.h"
#include "codec/helper/protocol.h"

/* Must not move while it is open. */
struct inks {
    struct cmyk cmyk;
    size_t width;
    void *rgb;
};

/* task_describe() for such a picture: it adds the conversion's memory, and sends no profile. */
bool inks_describe(struct helper_description description, struct shape shape, struct bytes profile);

/* `shape` is the result's. Call inks_close() either way; it also accepts a zeroed struct. */
bool inks_open(struct inks *inks, struct bytes profile, struct shape shape, bool inverted,
               struct error *error);
void inks_close(struct inks *inks);

/* The row that it returns lasts until the next call. */
const void *inks_to_rgb(const struct inks *inks, const void *row);
