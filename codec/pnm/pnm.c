#include "codec/pnm/pnm.h"

#include <ctype.h>

#include "codec/parse.h"

static bool sniff(struct bytes file)
{
    return (HAS_AT(file, 0, "P5") || HAS_AT(file, 0, "P6")) && file.size >= 3 &&
           (isspace(file.data[2]) || file.data[2] == '#');
}

const struct codec pnm_codec = {
    .name = "pnm",
    .title = "PNM",
    .media_type = "image/x-portable-anymap",
    .sniff = sniff,
    .open = pnm_open,
    .read = pnm_read,
};
