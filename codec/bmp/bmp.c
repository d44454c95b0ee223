#include "codec/bmp/bmp.h"

#include "codec/bmp/header.h"

/* A file's size must fit in 32 bits, at up to 4 bytes a pixel. */
enum { MAX_PIXELS = 1000000000 };

/* Text can start with "BM" too. But a BMP's header size is under 256, so its three high bytes are
 * zero, which text never is. */
static bool sniff(struct bytes file)
{
    return HAS_AT(file, 0, "BM") && (file.size < 18 || HAS_AT(file, 15, "\0\0\0"));
}

const struct codec bmp_codec = {
    .name = "bmp",
    .title = "BMP",
    .media_type = "image/bmp",
    .sniff = sniff,
    .state_bytes = sizeof(struct bmp_file),
    .open = bmp_open,
    .read = bmp_read,
    .holds = {IMAGE_MAX_SIDE, MAX_PIXELS, .alpha = true, .rgb_profile = true},
    .write_bytes = bmp_write_bytes,
    .write = bmp_write,
};
