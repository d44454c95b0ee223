/* Keeps what a file says about its colours. Of an ICC profile, only the header is read here. */
#include "codec/colour/cicp.h"
#include "codec/parse.h"

enum { SPACE_AT = 16, SIGNATURE_AT = 36, SMALLEST_PROFILE = 132 };

static bool is_grey(struct bytes profile)
{
    return HAS_AT(profile, SPACE_AT, "GRAY");
}

static bool is_rgb(struct bytes profile)
{
    return HAS_AT(profile, SPACE_AT, "RGB ");
}

static bool is_cmyk(struct bytes profile)
{
    return HAS_AT(profile, SPACE_AT, "CMYK");
}

bool colour_keep_profile(struct colour_info *colour, struct bytes profile, struct error *error)
{
    colour->broken_profile = profile.size > 0;
    /* Whatever follows the size that its header states is no colour, and could be anything. */
    if (profile.size >= SMALLEST_PROFILE)
        profile.size = MIN(profile.size, load_be32(profile.data));
    if (profile.size < SMALLEST_PROFILE || !HAS_AT(profile, SIGNATURE_AT, "acsp") ||
        !(is_grey(profile) || is_rgb(profile) || is_cmyk(profile)))
        return true;
    if (profile.size > CODEC_MAX_PROFILE_BYTES && is_cmyk(profile))
        return true; /* The picture can be read without it. */
    if (profile.size > CODEC_MAX_PROFILE_BYTES)
        return fail(error, ERROR_IMAGE_TOO_LARGE, "the image's ICC profile is over %zu MiB",
                    CODEC_MAX_PROFILE_BYTES / MIB);
    if (load_be32(profile.data) > profile.size)
        return true;
    colour->broken_profile = false;
    return bytes_copy(profile, &colour->icc, error);
}

void colour_keep_cicp(struct colour_info *colour, int primaries, int transfer)
{
    if (primaries == CICP_UNSPECIFIED)
        primaries = CICP_PRIMARIES_SRGB;
    if (transfer == CICP_UNSPECIFIED || cicp_is_video_transfer(transfer))
        transfer = CICP_TRANSFER_SRGB;
    if (colour->icc.size || MIN(primaries, transfer) < 1 || MAX(primaries, transfer) > UINT8_MAX ||
        (primaries == CICP_PRIMARIES_SRGB && transfer == CICP_TRANSFER_SRGB))
        return;
    const uint8_t cicp[] = {(uint8_t)primaries, (uint8_t)transfer, CICP_RGB, CICP_FULL_RANGE};
    memcpy(colour->cicp, cicp, sizeof cicp);
    colour->has_cicp = true;
}

struct bytes colour_profile_for(const struct colour_info *colour, struct shape shape)
{
    const struct bytes profile = {colour->icc.data, colour->icc.size}, none = {0};
    const bool fits = shape_colours(shape) == 1 ? is_grey(profile) : is_rgb(profile);
    return fits ? profile : none;
}

struct bytes colour_rgb_profile(const struct colour_info *colour)
{
    return colour_profile_for(colour, (struct shape){.channels = 3});
}

struct bytes colour_cmyk_profile(const struct colour_info *colour)
{
    const struct bytes profile = {colour->icc.data, colour->icc.size}, none = {0};
    return is_cmyk(profile) ? profile : none;
}

void colour_warn_unusable(struct warnings *warnings)
{
    warnings_add(warnings, "the image's colour profile could not be used, so it was ignored");
}
