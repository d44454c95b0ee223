#include "codec/png/png.h"

#include "codec/png/chunks.h"

static bool sniff(struct bytes file)
{
    return HAS_AT(file, 0, "\x89PNG\r\n\x1a\n");
}

const struct codec png_codec = {
    .name = "png",
    .title = "PNG",
    .media_type = "image/png",
    .sniff = sniff,
    .state_bytes = sizeof(struct png_file),
    .open = png_open,
    .read = png_read,
    .holds = {IMAGE_MAX_SIDE, SIZE_MAX, .alpha = true, .sixteen_bits = true},
    .write_bytes = png_write_bytes,
    .write = png_write,
};
