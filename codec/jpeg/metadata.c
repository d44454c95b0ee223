#include "codec/jpeg/metadata.h"

#include <string.h>

#include "codec/byte_order.h"
#include "codec/jpeg/segments.h"

enum {
    HEAD_BYTES = 4 + JPEG_ICC_PREFIX_BYTES, /* With the marker and the length. */
    PIECE_BYTES = 0xffff + 2 - HEAD_BYTES,
};

size_t jpeg_icc_segments_size(struct bytes profile)
{
    return profile.size + div_up(profile.size, PIECE_BYTES) * HEAD_BYTES;
}

void jpeg_write_icc_segments(uint8_t *out, struct bytes profile)
{
    const size_t count = div_up(profile.size, PIECE_BYTES);
    for (size_t i = 0; i < count; i++) {
        const size_t size = MIN(profile.size - i * PIECE_BYTES, PIECE_BYTES);
        out[0] = 0xff;
        out[1] = MARKER_APP2;
        store_be16(out + 2, (uint32_t)(HEAD_BYTES - 2 + size));
        memcpy(out + 4, JPEG_ICC_NAME, sizeof JPEG_ICC_NAME);
        out[HEAD_BYTES - 2] = (uint8_t)(i + 1);
        out[HEAD_BYTES - 1] = (uint8_t)count;
        memcpy(out + HEAD_BYTES, profile.data + i * PIECE_BYTES, size);
        out += HEAD_BYTES + size;
    }
}

bool jpeg_subsamples_chroma(int quality)
{
    return quality <= 90;
}
