/* The few EXIF tags that matter here. */
#include "codec/parse.h"

enum { TAG_ORIENTATION = 274, TAG_DENSITY_X = 282, TAG_DENSITY_Y = 283, TAG_DENSITY_UNIT = 296 };
enum { TYPE_SHORT = 3, TYPE_LONG = 4, TYPE_RATIONAL = 5, ENTRY_BYTES = 12 };

/* A tag's number, or `otherwise`. */
static double find_number(struct bytes exif, int tag, double otherwise)
{
    if (HAS_AT(exif, 0, "Exif\0"))
        exif = bytes_from(exif, 6);
    const bool big_endian = HAS_AT(exif, 0, "MM\0*");
    if (exif.size < 8 || !(big_endian || HAS_AT(exif, 0, "II*\0")))
        return otherwise;
    uint16_t (*const load16)(const uint8_t *) = big_endian ? load_be16 : load_le16;
    uint32_t (*const load32)(const uint8_t *) = big_endian ? load_be32 : load_le32;

    /* Only the first directory describes the picture; the second is the thumbnail's. */
    const struct bytes directory = bytes_from(exif, load32(exif.data + 4));
    if (directory.size < 2)
        return otherwise;
    const size_t count = MIN(load16(directory.data), (directory.size - 2) / ENTRY_BYTES);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *entry = directory.data + 2 + i * ENTRY_BYTES;
        if (load16(entry) != tag)
            continue;
        const int type = load16(entry + 2);
        if (type == TYPE_SHORT || type == TYPE_LONG)
            return type == TYPE_SHORT ? load16(entry + 8) : load32(entry + 8);
        const struct bytes fraction = bytes_from(exif, load32(entry + 8));
        if (type == TYPE_RATIONAL && tag != TAG_ORIENTATION && fraction.size >= 8 &&
            load32(fraction.data + 4))
            return (double)load32(fraction.data) / load32(fraction.data + 4);
    }
    return otherwise;
}

int exif_orientation(struct bytes exif)
{
    enum { UPRIGHT = 1 };
    const double value = find_number(exif, TAG_ORIENTATION, UPRIGHT);
    return value >= 1 && value <= 8 ? (int)value : UPRIGHT;
}

struct density exif_density(struct bytes exif)
{
    enum { INCH = 2, CENTIMETRE = 3 };
    const double unit = find_number(exif, TAG_DENSITY_UNIT, INCH);
    if (unit != INCH && unit != CENTIMETRE)
        return (struct density){0};
    return density_of(find_number(exif, TAG_DENSITY_X, 0), find_number(exif, TAG_DENSITY_Y, 0),
                      unit == INCH ? METRES_PER_INCH : 0.01);
}
