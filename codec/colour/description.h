/* Which of a file's colour descriptions counts, and what its numbers mean. This follows Chromium,
 * and takes only nanoseconds. Any thread. */
#pragma once

#include "codec/codec.h"

struct chromaticity {
    double x, y;
};

struct primaries {
    struct chromaticity white, red, green, blue;
};

/* From a level v to light, both 0 to 1: (a v + b)^gamma from v = d up, and c v below. */
struct transfer {
    double gamma, a, b, c, d;
};

extern const struct primaries srgb_primaries;
extern const struct transfer srgb_transfer;

double transfer_light(const struct transfer *transfer, double level);

struct description {
    enum { DESCRIBED_BY_NOTHING, DESCRIBED_BY_CICP, DESCRIBED_BY_PROFILE, DESCRIBED_BY_GAMMA } by;
    struct bytes profile; /* A view. If it is not empty, the rest means nothing. */
    struct primaries primaries;
    struct transfer transfer;
    double (*tone_mapped_light)(double level); /* For PQ and HLG, in place of `transfer`. */
};

/* Passes over descriptions that are unknown, or not for this layout (grey or RGB). */
struct description description_of(const struct colour_info *colour, struct shape shape);

/* Both are false for a profile, whatever it holds. */
bool description_has_srgb_primaries(const struct description *description);
bool description_has_srgb_transfer(const struct description *description);
