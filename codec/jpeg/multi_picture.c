#include "codec/jpeg/multi_picture.h"

#include "codec/jpeg/segments.h"
#include "codec/parse.h"

enum { TAG_ENTRIES = 0xb002, ENTRY_BYTES = 16, ENTRY_OFFSET_AT = 8 };

/* The third byte of an entry's attributes. The other classes are thumbnails and the like. */
enum { CLASS_UNDEFINED = 0, CLASS_MULTI_FRAME = 2, CLASS_PRIMARY = 3 };

/* These bound the time that a made-up file can take. */
enum { MOST_ENTRIES = 16, MOST_HEADER_BYTES = 256 * KIB };

/* Whether the headers of this JPEG speak of a gain map, a depth map or a matte, in the words of
 * Adobe and Google, of Apple, or of ISO 21496-1. */
static bool mentions_a_map(struct bytes jpeg)
{
    static const char *const words[] = {"hdr-gain-map",       "GainMap",   "iso:ts:21496",
                                        "AuxiliaryImageType", "depthData", "depthmap"};
    struct bytes rest = bytes_take(&jpeg, MOST_HEADER_BYTES);
    for (struct jpeg_segment segment;
         jpeg_next_segment(&rest, &segment) && segment.marker != MARKER_SOS;) {
        const struct bytes payload = segment.payload;
        for (size_t i = 0; i < COUNT_OF(words) && payload.size > 0; i++)
            if (memmem(payload.data, payload.size, words[i], strlen(words[i])))
                return true;
    }
    return false;
}

bool jpeg_has_more_pictures(struct bytes file, struct bytes index)
{
    const struct bytes entries = exif_block(index, TAG_ENTRIES);
    const struct bytes from_index = bytes_from(file, (size_t)(index.data - file.data));
    for (size_t i = 1; i < MIN(entries.size / ENTRY_BYTES, MOST_ENTRIES); i++) {
        const uint8_t *entry = entries.data + i * ENTRY_BYTES;
        const unsigned class = exif_load32(index, entry) >> 16 & 0xff;
        const struct bytes jpeg =
            bytes_from(from_index, exif_load32(index, entry + ENTRY_OFFSET_AT));
        /* Editors often drop the other pictures and keep the index. */
        if (!HAS_AT(jpeg, 0, "\xff\xd8"))
            continue;
        /* Phones leave the class of their maps undefined, as Pillow does that of its pictures. */
        if (class == CLASS_MULTI_FRAME || class == CLASS_PRIMARY ||
            (class == CLASS_UNDEFINED && !mentions_a_map(jpeg) && !mentions_a_map(file)))
            return true;
    }
    return false;
}
