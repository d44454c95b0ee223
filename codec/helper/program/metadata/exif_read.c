/* Reads an EXIF block with libexif. */

#include "codec/helper/program/metadata/findings.h"
#include "codec/jpeg/segments.h"
#include "codec/parse.h"

/* libexif reads no further into a block than a JPEG's segment could go. */
enum { LIBEXIF_MOST_BYTES = 0xfffe - sizeof JPEG_EXIF_NAME };

static void keep_entries(struct findings *findings, ExifData *data, ExifIfd directory)
{
    const ExifContent *content = data->ifd[directory];
    for (unsigned i = 0; i < content->count; i++) {
        const ExifEntry *entry = content->entries[i];
        exif_keep(findings,
                  &(struct stored_entry){directory, entry->tag, entry->format, entry->components,
                                         entry->data, exif_data_get_byte_order(data)});
    }
}

/* False if it found nothing, as in a BigTIFF block or after a damaged start. */
static bool read_with_libexif(struct findings *findings, struct bytes block)
{
    ExifData *data = exif_data_new();
    if (!data)
        return false;
    uint8_t named[sizeof JPEG_EXIF_NAME + LIBEXIF_MOST_BYTES];
    memcpy(mempcpy(named, JPEG_EXIF_NAME, sizeof JPEG_EXIF_NAME), block.data, block.size);
    /* These would make up some tags, and drop those that are in the wrong directory. */
    exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_unset_option(data, EXIF_DATA_OPTION_IGNORE_UNKNOWN_TAGS);
    exif_data_load_data(data, named, (unsigned)(sizeof JPEG_EXIF_NAME + block.size));
    keep_entries(findings, data, EXIF_IFD_0);
    keep_entries(findings, data, EXIF_IFD_EXIF);
    keep_entries(findings, data, EXIF_IFD_GPS);
    const bool found = data->ifd[EXIF_IFD_0]->count > 0;
    exif_data_unref(data);
    return found;
}

void exif_read(struct findings *findings, struct bytes block)
{
    while (HAS_AT(block, 0, "Exif\0"))
        block = bytes_from(block, sizeof JPEG_EXIF_NAME);
    if (block.size == 0)
        return;
    if (block.size <= LIBEXIF_MOST_BYTES && read_with_libexif(findings, block))
        directories_check(findings, block);
    else
        directories_read(findings, block, 0);
}
