#include "codec/webp/webp.h"

#include "codec/parse.h"

static bool sniff(struct bytes file)
{
    return HAS_AT(file, 0, "RIFF") && HAS_AT(file, 8, "WEBP");
}

const struct codec webp_codec = {
    .name = "webp",
    .title = "WebP",
    .media_type = "image/webp",
    .sniff = sniff,
    .open = webp_open,
    .read = webp_read,
    .holds = {WEBP_MAX_SIDE, SIZE_MAX, .alpha = true},
    .write_bytes = webp_write_bytes,
    .write = webp_write,
};
