#include "codec/gif/gif.h"

#include "codec/parse.h"

static bool sniff(struct bytes file)
{
    return HAS_AT(file, 0, "GIF87a") || HAS_AT(file, 0, "GIF89a");
}

const struct codec gif_codec = {
    .name = "gif",
    .title = "GIF",
    .media_type = "image/gif",
    .sniff = sniff,
    .open = gif_open,
    .read = gif_read,
};
