/* Walks a TIFF block's main, Exif and GPS directories, for what libexif cannot do. It stops at
 * 64 KiB, so it cannot read a TIFF file; it knows neither BigTIFF nor EXIF 3's UTF-8; and it skips
 * a damaged entry without reporting that. */

#include "codec/helper/program/metadata/findings.h"
#include "codec/parse.h"

enum { FORMAT_LONG8 = 16, FORMAT_IFD8 = 18, FORMAT_UTF8 = 129 };

struct walk {
    struct findings *findings;
    struct bytes tiff;
    ExifByteOrder order;
    size_t word; /* The bytes of an offset: 4, or 8 in BigTIFF. */
    uint64_t exif_at, gps_at;
    bool follows_libexif;
    size_t room; /* What may still be read of other kinds of block, which entries could share. */
};

/* Tags of the main directory that hold another kind of block. */
static const struct inner_block {
    unsigned number;
    void (*read)(struct findings *findings, struct bytes block);
    uint32_t loss;
} inner_blocks[] = {
    {EXIF_TAG_XML_PACKET, xmp_read, HELPER_LOST_XMP},
    {EXIF_TAG_IPTC_NAA, iim_read, HELPER_LOST_IIM},
};

static const struct inner_block *inner_block_numbered(unsigned number)
{
    for (size_t i = 0; i < COUNT_OF(inner_blocks); i++)
        if (inner_blocks[i].number == number)
            return &inner_blocks[i];
    return NULL;
}

static uint64_t load(const struct walk *walk, const uint8_t *at, size_t bytes)
{
    uint64_t number = 0;
    for (size_t i = 0; i < bytes; i++)
        number = number << 8 | at[walk->order == EXIF_BYTE_ORDER_INTEL ? bytes - 1 - i : i];
    return number;
}

/* An entry has a tag, a format, a count, and then its values or their offset. */
static void read_entry(struct walk *walk, ExifIfd directory, const uint8_t *at)
{
    const unsigned number = (unsigned)load(walk, at, 2), format = (unsigned)load(walk, at + 2, 2);
    const uint8_t *field = at + 4 + walk->word;
    if (directory != EXIF_IFD_GPS &&
        (number == EXIF_TAG_EXIF_IFD_POINTER || number == EXIF_TAG_GPS_INFO_IFD_POINTER)) {
        const bool is_wide = format == FORMAT_LONG8 || format == FORMAT_IFD8;
        *(number == EXIF_TAG_EXIF_IFD_POINTER ? &walk->exif_at : &walk->gps_at) =
            load(walk, field, is_wide ? walk->word : 4);
        return;
    }
    const struct inner_block *inner = directory == EXIF_IFD_0 ? inner_block_numbered(number) : NULL;
    if (!inner && !exif_tag_numbered(directory, number))
        return;
    struct stored_entry entry = {directory,
                                 number,
                                 format == FORMAT_UTF8 ? EXIF_FORMAT_ASCII : (ExifFormat)format,
                                 MIN(load(walk, at + 4, walk->word), walk->tiff.size),
                                 field,
                                 walk->order};
    const size_t size = entry.count * exif_format_get_size(entry.format);
    if (size > walk->word) {
        const struct bytes rest = bytes_from(walk->tiff, load(walk, field, walk->word));
        if (size > rest.size) {
            walk->findings->losses |= inner ? inner->loss : HELPER_LOST_EXIF;
            return;
        }
        entry.data = rest.data;
    }
    if (inner && size > walk->room) {
        walk->findings->losses |= inner->loss;
    } else if (inner) {
        walk->room -= size;
        inner->read(walk->findings, (struct bytes){entry.data, size});
    } else if (!walk->follows_libexif || exif_format_get_size((ExifFormat)format) == 0) {
        exif_keep(walk->findings, &entry);
    }
}

static void read_directory(struct walk *walk, ExifIfd directory, uint64_t offset)
{
    const size_t count_bytes = walk->word == 8 ? 8 : 2, entry_bytes = 4 + 2 * walk->word;
    struct bytes rest = bytes_from(walk->tiff, offset);
    const struct bytes head = bytes_take(&rest, count_bytes);
    uint64_t left = head.size == count_bytes ? load(walk, head.data, count_bytes) : 1;
    for (; left > 0 && rest.size >= entry_bytes; left--)
        read_entry(walk, directory, bytes_take(&rest, entry_bytes).data);
    if (left > 0)
        walk->findings->losses |= HELPER_LOST_EXIF;
}

static void walk_block(struct findings *findings, struct bytes tiff, uint64_t place,
                       bool follows_libexif)
{
    const bool is_big = HAS_AT(tiff, 0, "II+\0") || HAS_AT(tiff, 0, "MM\0+");
    struct walk walk = {
        .findings = findings,
        .tiff = tiff,
        .order = HAS_AT(tiff, 0, "II") ? EXIF_BYTE_ORDER_INTEL : EXIF_BYTE_ORDER_MOTOROLA,
        .word = is_big ? 8 : 4,
        .follows_libexif = follows_libexif,
        .room = tiff.size,
    };
    if (tiff.size < 2 * walk.word ||
        !(is_big || HAS_AT(tiff, 0, "II*\0") || HAS_AT(tiff, 0, "MM\0*"))) {
        findings->losses |= HELPER_LOST_EXIF;
        return;
    }
    read_directory(&walk, EXIF_IFD_0,
                   place ? place : load(&walk, tiff.data + walk.word, walk.word));
    if (walk.exif_at)
        read_directory(&walk, EXIF_IFD_EXIF, walk.exif_at);
    if (walk.gps_at)
        read_directory(&walk, EXIF_IFD_GPS, walk.gps_at);
}

void directories_read(struct findings *findings, struct bytes tiff, uint64_t place)
{
    walk_block(findings, tiff, place, false);
}

void directories_check(struct findings *findings, struct bytes tiff)
{
    walk_block(findings, tiff, 0, true);
}
