/* Writes an EXIF block with libexif: the values that were found, and the tags that the standard
 * requires, which describe the result. */
#include <math.h>
#include <stdlib.h>

#include "codec/helper/program/metadata/findings.h"
#include "codec/jpeg/segments.h"
#include "codec/parse.h"

static bool add(ExifContent *directory, unsigned number, ExifFormat format, const void *bytes,
                unsigned size)
{
    ExifEntry *entry = exif_entry_new();
    if (!entry)
        return false;
    entry->tag = (ExifTag)number;
    entry->format = format;
    entry->components = size / exif_format_get_size(format);
    entry->size = size;
    entry->data = malloc(size); /* libexif frees it. */
    if (entry->data) {
        memcpy(entry->data, bytes, size);
        exif_content_add_entry(directory, entry);
    }
    const bool added = exif_content_get_entry(directory, entry->tag) == entry;
    exif_entry_unref(entry);
    return added;
}

static bool add_short(ExifContent *directory, unsigned number, int value)
{
    uint8_t bytes[2];
    store_be16(bytes, (uint32_t)value);
    return add(directory, number, EXIF_FORMAT_SHORT, bytes, sizeof bytes);
}

static bool add_long(ExifContent *directory, unsigned number, int value)
{
    uint8_t bytes[4];
    store_be32(bytes, (uint32_t)value);
    return add(directory, number, EXIF_FORMAT_LONG, bytes, sizeof bytes);
}

/* In tenths of a pixel an inch. With no density, and so no unit, it says that pixels are square. */
static bool add_resolution(ExifContent *directory, unsigned number, uint32_t per_metre)
{
    uint8_t bytes[8];
    store_be32(bytes, per_metre ? (uint32_t)lround(per_metre * METRES_PER_INCH * 10) : 10);
    store_be32(bytes + 4, 10);
    return add(directory, number, EXIF_FORMAT_RATIONAL, bytes, sizeof bytes);
}

static bool describe_result(ExifData *data, const struct metadata_order *order)
{
    enum { NO_UNIT = 1, INCH = 2, CENTRED = 1, SRGB = 1, UNCALIBRATED = 0xffff };
    ExifContent *first = data->ifd[EXIF_IFD_0], *exif = data->ifd[EXIF_IFD_EXIF];
    ExifContent *gps = data->ifd[EXIF_IFD_GPS];
    const char *components = shape_colours(order->stored) == 1 ? "\1\0\0\0" : "\1\2\3\0";
    return add_short(first, EXIF_TAG_ORIENTATION, MAX(order->orientation, 1)) &&
           add_resolution(first, EXIF_TAG_X_RESOLUTION, order->density.x) &&
           add_resolution(first, EXIF_TAG_Y_RESOLUTION, order->density.y) &&
           add_short(first, EXIF_TAG_RESOLUTION_UNIT, order->density.x ? INCH : NO_UNIT) &&
           add_short(first, EXIF_TAG_YCBCR_POSITIONING, CENTRED) &&
           add(exif, EXIF_TAG_EXIF_VERSION, EXIF_FORMAT_UNDEFINED, "0232", 4) &&
           add(exif, EXIF_TAG_COMPONENTS_CONFIGURATION, EXIF_FORMAT_UNDEFINED, components, 4) &&
           add(exif, EXIF_TAG_FLASH_PIX_VERSION, EXIF_FORMAT_UNDEFINED, "0100", 4) &&
           add_short(exif, EXIF_TAG_COLOR_SPACE, order->is_srgb ? SRGB : UNCALIBRATED) &&
           add_long(exif, EXIF_TAG_PIXEL_X_DIMENSION, order->stored.width) &&
           add_long(exif, EXIF_TAG_PIXEL_Y_DIMENSION, order->stored.height) &&
           (gps->count == 0 || add(gps, EXIF_TAG_GPS_VERSION_ID, EXIF_FORMAT_BYTE, "\2\3\0\0", 4));
}

static bool save(FILE *out, ExifData *data)
{
    uint8_t *named = NULL;
    unsigned size = 0;
    exif_data_save_data(data, &named, &size);
    const struct bytes block = bytes_from((struct bytes){named, size}, sizeof JPEG_EXIF_NAME);
    const bool saved = block.size && fwrite(block.data, block.size, 1, out) == 1;
    free(named);
    return saved;
}

bool exif_write(FILE *out, const struct exif_value *values, const struct metadata_order *order)
{
    ExifData *data = exif_data_new();
    if (!data)
        return false;
    exif_data_set_byte_order(data, EXIF_BYTE_ORDER_MOTOROLA);
    bool ok = true, any = false;
    for (int i = 0; ok && i < EXIF_TAG_COUNT; i++) {
        const struct exif_tag *tag = &exif_tags[i];
        if (values[i].state != VALUE_FOUND || !is_ordered(order, tag->group))
            continue;
        ok = add(data->ifd[tag->directory], tag->number, tag->format, values[i].bytes,
                 values[i].size);
        any = true;
    }
    ok = ok && (!any || (describe_result(data, order) && save(out, data)));
    exif_data_unref(data);
    return ok;
}
