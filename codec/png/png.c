#include "codec/png/png.h"

#include "codec/png/apng.h"

static bool sniff(struct bytes file)
{
    return HAS_AT(file, 0, "\x89PNG\r\n\x1a\n");
}

const struct codec png_codec = {
    .name = "png",
    .title = "PNG",
    .media_type = "image/png",
    .sniff = sniff,
    .state_bytes = sizeof(struct png_reader),
    .open = png_open,
    .read = png_read,
    .close = apng_close,
    .open_animation = apng_open,
    .read_next = apng_read_next,
    .holds = {IMAGE_MAX_SIDE, SIZE_MAX, .alpha = true, .sixteen_bits = true, .rgb_profile = true,
              .grey_profile = true, .cicp = true, .gamma = true, .metadata = true},
    .write_bytes = png_write_bytes,
    .write = png_write,
    .animation = &apng_container,
};
