#include "codec/jpeg/metadata.h"

#include <string.h>

#include "codec/jpeg/segments.h"
#include "codec/parse.h"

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

static size_t app1_size(size_t name_bytes, struct bytes block)
{
    return block.size ? 4 + name_bytes + block.size : 0;
}

static uint8_t *write_app1(uint8_t *out, const char *name, size_t name_bytes, struct bytes block)
{
    if (block.size == 0)
        return out;
    out[0] = 0xff;
    out[1] = MARKER_APP1;
    store_be16(out + 2, (uint32_t)(2 + name_bytes + block.size));
    return mempcpy(mempcpy(out + 4, name, name_bytes), block.data, block.size);
}

/* A big-endian TIFF block with one tag, a 16-bit orientation, whose low byte is at ORIENTATION_AT.
 */
static const uint8_t bare_exif[26] = {'M', 'M', 0, '*', 0, 0, 0, 8, 0, 1, 1, 18, 0, 3, 0, 0, 0, 1};
enum { ORIENTATION_AT = 19 };

/* A result's own EXIF holds its orientation. One with none gets the above, made in `room`. */
static struct bytes exif_of(const struct colour_info *colour, uint8_t room[sizeof bare_exif])
{
    if (colour->exif.size > 0 || colour->orientation == 0)
        return colour->exif;
    memcpy(room, bare_exif, sizeof bare_exif);
    room[ORIENTATION_AT] = (uint8_t)colour->orientation;
    return (struct bytes){room, sizeof bare_exif};
}

size_t jpeg_app1_segments_size(const struct colour_info *colour)
{
    uint8_t room[sizeof bare_exif];
    return app1_size(sizeof JPEG_EXIF_NAME, exif_of(colour, room)) +
           app1_size(sizeof JPEG_XMP_NAME, colour->xmp);
}

void jpeg_write_app1_segments(uint8_t *out, const struct colour_info *colour)
{
    uint8_t room[sizeof bare_exif];
    out = write_app1(out, JPEG_EXIF_NAME, sizeof JPEG_EXIF_NAME, exif_of(colour, room));
    write_app1(out, JPEG_XMP_NAME, sizeof JPEG_XMP_NAME, colour->xmp);
}

/* Where the payload lies in a file, the density's fields in the payload, and the units' codes. */
enum { JFIF_AT = 6, JFIF_UNIT = 7, JFIF_X = 8, JFIF_Y = 10, JFIF_DENSITY_END = 12 };
enum { PER_INCH = 1, PER_CENTIMETRE = 2 };

struct density jpeg_read_density(struct bytes jfif)
{
    const int unit = jfif.size >= JFIF_DENSITY_END ? jfif.data[JFIF_UNIT] : 0;
    if (unit != PER_INCH && unit != PER_CENTIMETRE)
        return (struct density){0};
    return density_of(load_be16(jfif.data + JFIF_X), load_be16(jfif.data + JFIF_Y),
                      unit == PER_INCH ? METRES_PER_INCH : 0.01);
}

void jpeg_write_density(uint8_t *file, struct density density)
{
    /* JFIF holds whole numbers. Inches are the usual unit, unless only centimetres are exact. */
    uint32_t x = (uint32_t)(density.x * METRES_PER_INCH + 0.5);
    uint32_t y = (uint32_t)(density.y * METRES_PER_INCH + 0.5);
    const struct density in_inches = density_of(x, y, METRES_PER_INCH);
    const bool metric = density.x % 100 == 0 && density.y % 100 == 0 &&
                        (in_inches.x != density.x || in_inches.y != density.y);
    if (metric) {
        x = density.x / 100;
        y = density.y / 100;
    }
    if (MIN(x, y) == 0 || MAX(x, y) > UINT16_MAX)
        return;
    uint8_t *jfif = file + JFIF_AT;
    jfif[JFIF_UNIT] = metric ? PER_CENTIMETRE : PER_INCH;
    store_be16(jfif + JFIF_X, x);
    store_be16(jfif + JFIF_Y, y);
}
