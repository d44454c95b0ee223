#include "codec/helper/program/inks.h"

#include <stdlib.h>

#include "codec/helper/program/task.h"

/* Without a usable profile, the picture is still read. */
static struct bytes usable(struct bytes profile)
{
    const bool fits = HAS_AT(profile, 16, "CMYK") && profile.size <= CODEC_MAX_PROFILE_BYTES;
    return fits ? profile : (struct bytes){0};
}

bool inks_describe(struct helper_description description, struct shape shape, struct bytes profile)
{
    description.usual_bytes += cmyk_bytes(usable(profile));
    description.worst_bytes += cmyk_bytes(usable(profile));
    if (usable(profile).size != profile.size)
        description.remarks |= HELPER_BROKEN_PROFILE;
    return task_describe(description, shape, (struct bytes){0});
}

bool inks_open(struct inks *inks, struct bytes profile, struct shape shape, bool inverted,
               struct error *error)
{
    cmyk_open(&inks->cmyk, usable(profile),
              (struct cmyk_layout){shape.depth, shape_has_alpha(shape), inverted});
    inks->width = (size_t)shape.width;
    inks->rgb = task_alloc(shape_row_bytes(shape), error);
    return inks->rgb != NULL;
}

void inks_close(struct inks *inks)
{
    cmyk_close(&inks->cmyk);
    free(inks->rgb);
}

const void *inks_to_rgb(const struct inks *inks, const void *row)
{
    cmyk_to_rgb(&inks->cmyk, row, inks->rgb, inks->width);
    return inks->rgb;
}
