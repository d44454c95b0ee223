#include "codec/bmp/bmp.h"

#include "codec/parse.h"

/* Text can start with "BM" too, but not go on to a header size under 256. */
static bool sniff(struct bytes file)
{
    return HAS_AT(file, 0, "BM") && (file.size < 18 || HAS_AT(file, 15, "\0\0\0"));
}

const struct codec bmp_codec = {
    .name = "bmp",
    .title = "BMP",
    .media_type = "image/bmp",
    .sniff = sniff,
    .open = bmp_open,
    .read = bmp_read,
    .holds = {IMAGE_MAX_SIDE, BMP_MAX_PIXELS, .alpha = true},
    .write_bytes = bmp_write_bytes,
    .write = bmp_write,
};
