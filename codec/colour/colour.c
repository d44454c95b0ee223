/* ICC profiles are copied to the result and never applied, so only their headers are read. */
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

bool colour_keep_profile(struct colour_info *colour, struct bytes profile, struct error *error)
{
    if (profile.size < SMALLEST_PROFILE || !HAS_AT(profile, SIGNATURE_AT, "acsp") ||
        !(is_grey(profile) || is_rgb(profile)))
        return true;
    if (profile.size > CODEC_MAX_PROFILE_BYTES)
        return fail(error, ERROR_IMAGE_TOO_LARGE, "the image's ICC profile is over %zu MiB",
                    CODEC_MAX_PROFILE_BYTES / MIB);
    if (load_be32(profile.data) > profile.size)
        return true;
    uint8_t *copy = memory_alloc(profile.size);
    if (!copy)
        return fail_out_of_memory(error);
    memcpy(copy, profile.data, profile.size);
    colour->icc = (struct buffer){copy, profile.size};
    return true;
}

struct bytes colour_profile_for(const struct colour_info *colour, struct shape shape)
{
    const struct bytes profile = {colour->icc.data, colour->icc.size}, none = {0};
    const bool fits = shape_colours(shape) == 1 ? is_grey(profile) : is_rgb(profile);
    return fits ? profile : none;
}
