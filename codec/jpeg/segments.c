#include "codec/jpeg/segments.h"

#include "codec/parse.h"

static bool starts_segment(int marker)
{
    return marker > MARKER_TEM && marker != 0xff && (marker < MARKER_RST0 || marker > MARKER_RST7);
}

bool jpeg_next_segment(struct bytes *rest, struct jpeg_segment *segment)
{
    do {
        const uint8_t *flag = rest->size >= 2 ? memchr(rest->data, 0xff, rest->size - 1) : NULL;
        if (!flag)
            return false;
        *rest = bytes_from(*rest, (size_t)(flag - rest->data) + 1);
    } while (!starts_segment(rest->data[0]));

    *segment = (struct jpeg_segment){.marker = rest->data[0]};
    *rest = bytes_from(*rest, 1);
    if (segment->marker == MARKER_SOI || segment->marker == MARKER_EOI)
        return true;
    if (rest->size < 2)
        return false;
    const size_t length = MAX(load_be16(rest->data), 2U);
    if (length > rest->size)
        return false;
    segment->payload = (struct bytes){rest->data + 2, length - 2};
    *rest = bytes_from(*rest, length);
    return true;
}
