#include "codec/colour/description.h"

#include <math.h>

#include "codec/byte_order.h"
#include "codec/colour/cicp.h"
#include "codec/colour/tone_map.h"

const struct primaries srgb_primaries = {
    {0.3127, 0.3290}, {0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}};
const struct transfer srgb_transfer = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};

double transfer_light(const struct transfer *transfer, double level)
{
    return level < transfer->d ? transfer->c * level
                               : pow(transfer->a * level + transfer->b, transfer->gamma);
}

static struct transfer pure_power(double gamma)
{
    return (struct transfer){.gamma = gamma, .a = 1};
}

static bool find_primaries(size_t code, struct primaries *primaries)
{
    static const struct primaries known[] = {
        [1] = {{0.3127, 0.3290}, {0.640, 0.330}, {0.300, 0.600}, {0.150, 0.060}},  /* BT.709 */
        [4] = {{0.3100, 0.3160}, {0.670, 0.330}, {0.210, 0.710}, {0.140, 0.080}},  /* NTSC, 1953 */
        [5] = {{0.3127, 0.3290}, {0.640, 0.330}, {0.290, 0.600}, {0.150, 0.060}},  /* PAL */
        [6] = {{0.3127, 0.3290}, {0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}},  /* NTSC */
        [7] = {{0.3127, 0.3290}, {0.630, 0.340}, {0.310, 0.595}, {0.155, 0.070}},  /* SMPTE 240 */
        [8] = {{0.3100, 0.3160}, {0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}},  /* Film */
        [9] = {{0.3127, 0.3290}, {0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}},  /* BT.2020 */
        [10] = {{1 / 3.0, 1 / 3.0}, {1, 0}, {0, 1}, {0, 0}},                       /* XYZ */
        [11] = {{0.3140, 0.3510}, {0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}}, /* DCI-P3 */
        [12] = {{0.3127, 0.3290}, {0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}}, /* Display P3 */
        [22] = {{0.3127, 0.3290}, {0.630, 0.340}, {0.295, 0.605}, {0.155, 0.077}}, /* EBU 3213 */
    };
    if (code >= COUNT_OF(known) || known[code].white.y == 0)
        return false;
    *primaries = known[code];
    return true;
}

static bool find_transfer(int code, struct description *description)
{
    static const struct transfer known[] = {
        [4] = {.gamma = 2.2, .a = 1},
        [5] = {.gamma = 2.8, .a = 1},
        [7] = {1 / 0.45, 1 / 1.1115, 0.1115 / 1.1115, 1 / 4.0, 0.0913}, /* SMPTE 240 */
        [8] = {.gamma = 1, .a = 1},
        [11] = {.gamma = 2.4, .a = 1},        /* xvYCC */
        [17] = {.gamma = 2.6, .a = 1.034080}, /* Cinema, whose top level is over white. */
    };
    if (code == CICP_TRANSFER_PQ || code == CICP_TRANSFER_HLG)
        description->tone_mapped_light = code == CICP_TRANSFER_PQ ? tone_map_pq : tone_map_hlg;
    else if (cicp_is_video_transfer(code))
        description->transfer = pure_power(2.4); /* A studio's screen, by BT.1886. */
    else if (code < (int)COUNT_OF(known) && known[code].gamma > 0)
        description->transfer = known[code];
    else
        return code == CICP_TRANSFER_SRGB;
    return true;
}

static bool read_cicp(const uint8_t cicp[4], struct description *description)
{
    description->by = DESCRIBED_BY_CICP;
    return cicp[2] == CICP_RGB && cicp[3] == CICP_FULL_RANGE &&
           find_primaries(cicp[0], &description->primaries) && find_transfer(cicp[1], description);
}

static bool are_close(struct chromaticity a, struct chromaticity b)
{
    return fabs(a.x - b.x) < 0.001 && fabs(a.y - b.y) < 0.001;
}

bool description_has_srgb_primaries(const struct description *description)
{
    const struct primaries *a = &description->primaries, *b = &srgb_primaries;
    return description->profile.size == 0 && are_close(a->white, b->white) &&
           are_close(a->red, b->red) && are_close(a->green, b->green) &&
           are_close(a->blue, b->blue);
}

bool description_has_srgb_transfer(const struct description *description)
{
    return description->profile.size == 0 && !description->tone_mapped_light &&
           description->transfer.d == srgb_transfer.d;
}

static double png_fraction(const uint8_t *bytes)
{
    return load_be32(bytes) / 100000.0;
}

static struct chromaticity png_chromaticity(const uint8_t *bytes)
{
    return (struct chromaticity){png_fraction(bytes), png_fraction(bytes + 4)};
}

static bool read_gamma(const struct colour_info *colour, struct description *description)
{
    const uint8_t *chrm = colour->chrm;
    const double encoding_gamma = png_fraction(colour->gama);
    description->by = DESCRIBED_BY_GAMMA;
    if (colour->has_chrm)
        description->primaries =
            (struct primaries){png_chromaticity(chrm), png_chromaticity(chrm + 8),
                               png_chromaticity(chrm + 16), png_chromaticity(chrm + 24)};
    if (encoding_gamma < 0.01 || encoding_gamma > 100 || description->primaries.white.y == 0)
        return false;
    /* Many programs write 1 / 2.2 to mean sRGB, as the PNG standard suggests. */
    if (fabs(encoding_gamma * 2.2 - 1) > 0.05 || !description_has_srgb_primaries(description))
        description->transfer = pure_power(1 / encoding_gamma);
    return true;
}

struct description description_of(const struct colour_info *colour, struct shape shape)
{
    const struct description srgb = {.primaries = srgb_primaries, .transfer = srgb_transfer};
    const struct bytes profile = colour_profile_for(colour, shape);
    struct description found = srgb;
    if (!colour->has_cicp || !read_cicp(colour->cicp, &found)) {
        found = srgb;
        if (profile.size) {
            found.by = DESCRIBED_BY_PROFILE;
            found.profile = profile;
        } else if (colour->has_srgb || !colour->has_gama || !read_gamma(colour, &found)) {
            return srgb;
        }
    }
    if (shape_colours(shape) == 1)
        found.primaries = srgb_primaries; /* Grey is the same under any. */
    return found;
}
