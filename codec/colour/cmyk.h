/* Rows of CMYK to sRGB. A program that links cmyk.c needs only lcms.c and lcms2 besides. */
#pragma once

#include "codec/colour/lcms.h"

/* Interleaved samples, in the machine's byte order. */
struct cmyk_layout {
    int depth;     /* 8 or 16. */
    bool alpha;    /* A fifth sample, not premultiplied. */
    bool inverted; /* 0 is full ink, as in JPEG; otherwise it is no ink, as in TIFF. */
};

/* Must not move while it is open. */
struct cmyk {
    struct cmyk_layout layout;
    struct lcms lcms;
};

/* The most that an open converter allocates. */
size_t cmyk_bytes(struct bytes profile);

/* Converts by the profile's perceptual table; or, if `profile` is empty, by multiplying what the
 * inks let through. If it is not a sound CMYK profile, this returns false, and the converter works
 * as if there were none. Call cmyk_close() either way; it also accepts a zeroed struct. */
bool cmyk_open(struct cmyk *cmyk, struct bytes profile, struct cmyk_layout layout);
void cmyk_close(struct cmyk *cmyk);

/* Writes RGB, or RGBA, of the same depth. The rows must not overlap. Any thread. */
void cmyk_to_rgb(const struct cmyk *cmyk, const void *inks, void *rgb, size_t pixels);
