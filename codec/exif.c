/* The one EXIF tag that matters here. */
#include "codec/parse.h"

enum { TAG_ORIENTATION = 274, TYPE_SHORT = 3, TYPE_LONG = 4, ENTRY_BYTES = 12, UPRIGHT = 1 };

int exif_orientation(struct bytes exif)
{
    if (HAS_AT(exif, 0, "Exif\0"))
        exif = bytes_from(exif, 6);
    const bool big_endian = HAS_AT(exif, 0, "MM\0*");
    if (exif.size < 8 || !(big_endian || HAS_AT(exif, 0, "II*\0")))
        return UPRIGHT;
    uint16_t (*const load16)(const uint8_t *) = big_endian ? load_be16 : load_le16;
    uint32_t (*const load32)(const uint8_t *) = big_endian ? load_be32 : load_le32;

    /* Only the first directory describes the picture; the second is the thumbnail's. */
    const struct bytes directory = bytes_from(exif, load32(exif.data + 4));
    if (directory.size < 2)
        return UPRIGHT;
    const size_t count = MIN(load16(directory.data), (directory.size - 2) / ENTRY_BYTES);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *entry = directory.data + 2 + i * ENTRY_BYTES;
        const int type = load16(entry + 2);
        if (load16(entry) != TAG_ORIENTATION || (type != TYPE_SHORT && type != TYPE_LONG))
            continue;
        const uint32_t value = type == TYPE_SHORT ? load16(entry + 8) : load32(entry + 8);
        return value >= 1 && value <= 8 ? (int)value : UPRIGHT;
    }
    return UPRIGHT;
}
