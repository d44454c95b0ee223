/* The few EXIF tags that matter here. */
#include "codec/parse.h"

enum { TAG_ORIENTATION = 274, TAG_DENSITY_X = 282, TAG_DENSITY_Y = 283, TAG_DENSITY_UNIT = 296 };
enum { TYPE_SHORT = 3, TYPE_LONG = 4, TYPE_RATIONAL = 5, ENTRY_BYTES = 12 };

static uint16_t load16(struct bytes exif, const uint8_t *at)
{
    return exif.data[0] == 'M' ? load_be16(at) : load_le16(at);
}

uint32_t exif_load32(struct bytes exif, const uint8_t *at)
{
    return exif.data[0] == 'M' ? load_be32(at) : load_le32(at);
}

/* NULL if there is none. Only the first directory describes the picture; the second is the
 * thumbnail's. */
static const uint8_t *find_entry(struct bytes exif, int tag)
{
    if (exif.size < 8 || !(HAS_AT(exif, 0, "MM\0*") || HAS_AT(exif, 0, "II*\0")))
        return NULL;
    const struct bytes directory = bytes_from(exif, exif_load32(exif, exif.data + 4));
    if (directory.size < 2)
        return NULL;
    const size_t count = MIN(load16(exif, directory.data), (directory.size - 2) / ENTRY_BYTES);
    for (size_t i = 0; i < count; i++)
        if (load16(exif, directory.data + 2 + i * ENTRY_BYTES) == tag)
            return directory.data + 2 + i * ENTRY_BYTES;
    return NULL;
}

/* A tag's number, or `otherwise`. */
static double find_number(struct bytes exif, int tag, double otherwise)
{
    if (HAS_AT(exif, 0, "Exif\0"))
        exif = bytes_from(exif, 6);
    const uint8_t *entry = find_entry(exif, tag);
    if (!entry)
        return otherwise;
    const int type = load16(exif, entry + 2);
    if (type == TYPE_SHORT || type == TYPE_LONG)
        return type == TYPE_SHORT ? load16(exif, entry + 8) : exif_load32(exif, entry + 8);
    const struct bytes fraction = bytes_from(exif, exif_load32(exif, entry + 8));
    if (type == TYPE_RATIONAL && tag != TAG_ORIENTATION && fraction.size >= 8 &&
        exif_load32(exif, fraction.data + 4))
        return (double)exif_load32(exif, fraction.data) / exif_load32(exif, fraction.data + 4);
    return otherwise;
}

struct bytes exif_block(struct bytes exif, int tag)
{
    const uint8_t *entry = find_entry(exif, tag);
    if (!entry)
        return (struct bytes){0};
    struct bytes block = bytes_from(exif, exif_load32(exif, entry + 8));
    return bytes_take(&block, exif_load32(exif, entry + 4));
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
