#include "codec/webp/webp.h"

#include "codec/webp/frame.h"

enum { MAX_SIDE = 16383 };

static bool sniff(struct bytes file)
{
    return HAS_AT(file, 0, "RIFF") && HAS_AT(file, 8, "WEBP");
}

const struct codec webp_codec = {
    .name = "webp",
    .title = "WebP",
    .media_type = "image/webp",
    .sniff = sniff,
    .state_bytes = sizeof(struct webp_file),
    .open = webp_open,
    .read = webp_read,
    .close = webp_close,
    .open_animation = webp_open_animation,
    .read_next = webp_read_next,
    .holds = {MAX_SIDE, SIZE_MAX, .alpha = true, .rgb_profile = true, .metadata = true},
    .write_bytes = webp_write_bytes,
    .write = webp_write,
    .animation = &webp_container,
};
