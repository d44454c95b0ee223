#include "codec/jpeg/jpeg.h"

#include "codec/jpeg/coefficients.h"
#include "codec/parse.h"

static bool sniff(struct bytes file)
{
    return HAS_AT(file, 0, "\xff\xd8");
}

const struct codec jpeg_codec = {
    .name = "jpeg",
    .synonym = "jpg",
    .title = "JPEG",
    .media_type = "image/jpeg",
    .sniff = sniff,
    .state_bytes = sizeof(struct jpeg_kept_blocks),
    .open = jpeg_open,
    .read = jpeg_read,
    .close = jpeg_close,
    .holds = {.max_side = JPEG_MAX_SIDE,
              .max_pixels = SIZE_MAX,
              .rgb_profile = true,
              .grey_profile = true,
              .metadata = true},
    .write_bytes = jpeg_write_bytes,
    .write = jpeg_write,
};
