/* Where each format keeps its EXIF, XMP and IIM records. */
#include <stdlib.h>

#include "codec/helper/program/items.h"
#include "codec/helper/program/jxl/boxes.h"
#include "codec/helper/program/metadata/findings.h"
#include "codec/helper/program/task.h"
#include "codec/webp/frame.h"

static void find_in_webp(struct findings *findings, struct bytes file)
{
    enum { HAS_EXIF = 8, HAS_XMP = 4 };
    const bool is_extended = HAS_AT(file, WEBP_FILE_HEAD_BYTES, "VP8X");
    unsigned awaited = is_extended && file.size > WEBP_FLAGS_AT ? file.data[WEBP_FLAGS_AT] : 0;
    const size_t claimed = webp_chunk_bytes(file.data);
    struct bytes rest =
        bytes_from((struct bytes){file.data, MIN(file.size, claimed)}, WEBP_FILE_HEAD_BYTES);
    while (rest.size >= WEBP_CHUNK_HEAD_BYTES) {
        const struct bytes chunk = bytes_take(&rest, webp_chunk_bytes(rest.data));
        struct bytes payload = bytes_from(chunk, WEBP_CHUNK_HEAD_BYTES);
        payload.size = MIN(payload.size, load_le32(chunk.data + 4));
        if (payload.size && HAS_AT(chunk, 0, "EXIF")) {
            exif_read(findings, payload);
            awaited &= ~HAS_EXIF;
        } else if (payload.size && HAS_AT(chunk, 0, "XMP ")) {
            xmp_read(findings, payload);
            awaited &= ~HAS_XMP;
        }
    }
    /* Both come last, so a file that was cut short may have its picture and lack them. */
    if (file.size < claimed)
        findings->losses |=
            (awaited & HAS_EXIF ? HELPER_LOST_EXIF : 0) | (awaited & HAS_XMP ? HELPER_LOST_XMP : 0);
}

static void read_item(struct findings *findings, const struct item *item, bool is_xmp)
{
    if (!item)
        return;
    const size_t size = MIN(item_copy_data(item, NULL, 0), HELPER_METADATA_READ_BYTES);
    uint8_t *data = size ? malloc(size) : NULL;
    if (!data || !item_copy_data(item, data, size))
        findings->losses |= is_xmp ? HELPER_LOST_XMP : HELPER_LOST_EXIF;
    else if (is_xmp)
        xmp_read(findings, (struct bytes){data, size});
    else
        exif_read(findings, box_exif_block((struct bytes){data, size}));
    free(data);
}

static void find_in_items(struct findings *findings, struct bytes file)
{
    struct items items;
    if (items_read(&items, file, "HEIF", &(struct error){0})) {
        read_item(findings, items.primary->exif, false);
        read_item(findings, items.primary->xmp, true);
    } else {
        findings->losses |= HELPER_LOST_EXIF | HELPER_LOST_XMP;
    }
    items_free(&items);
}

#ifdef WITH_jxl
static void find_in_jxl(struct findings *findings, struct bytes file)
{
    const struct buffer room = {malloc(HELPER_METADATA_READ_BYTES), HELPER_METADATA_READ_BYTES};
    struct bytes body;
    if (room.data && jxl_read_box(file, "Exif", room, &body))
        exif_read(findings, box_exif_block(body));
    else
        findings->losses |= HELPER_LOST_EXIF;
    if (room.data && jxl_read_box(file, "xml ", room, &body))
        xmp_read(findings, body);
    else
        findings->losses |= HELPER_LOST_XMP;
    free(room.data);
}
#endif

void photoshop_resources_read(struct findings *findings, struct bytes rest)
{
    enum { IIM_RESOURCE = 1028, EXIF_RESOURCE = 1058, XMP_RESOURCE = 1060 };
    while (rest.size > 0) {
        bytes_take(&rest, 4);
        const uint64_t id = take_number(&rest, 2);
        bytes_take(&rest, take_number(&rest, 1) | 1); /* A name, padded to be even. */
        const uint64_t size = take_number(&rest, 4);
        const struct bytes data = bytes_take(&rest, size);
        bytes_take(&rest, data.size % 2);
        if (id == IIM_RESOURCE && data.size < size)
            findings->losses |= HELPER_LOST_IIM;
        if (id == IIM_RESOURCE)
            iim_read(findings, data);
        else if (id == EXIF_RESOURCE)
            exif_read(findings, data);
        else if (id == XMP_RESOURCE)
            xmp_read(findings, data);
    }
}

/* Its resources follow the header and the colour table. */
static void find_in_psd(struct findings *findings, struct bytes file)
{
    enum { HEADER_BYTES = 26 };
    bytes_take(&file, HEADER_BYTES);
    bytes_take(&file, take_number(&file, 4));
    photoshop_resources_read(findings, bytes_take(&file, take_number(&file, 4)));
}

/* The packet lies unbroken after this application extension's header. */
static void find_in_gif(struct findings *findings, struct bytes file)
{
    static const char header[] = "\x21\xff\x0bXMP DataXMP";
    const uint8_t *at = memmem(file.data, file.size, header, sizeof header - 1);
    if (at)
        xmp_read(findings, bytes_from(file, (size_t)(at - file.data) + sizeof header - 1));
}

void find_in_file(struct findings *findings, struct bytes file, uint64_t place)
{
    if (HAS_AT(file, 0, "\xff\xd8"))
        find_in_jpeg(findings, file);
    else if (HAS_AT(file, 0, "\x89PNG"))
        find_in_png(findings, file);
    else if (HAS_AT(file, 8, "WEBP"))
        find_in_webp(findings, file);
    else if (HAS_AT(file, 4, "ftyp"))
        find_in_items(findings, file);
    else if (HAS_AT(file, 0, "II") || HAS_AT(file, 0, "MM"))
        directories_read(findings, file, place);
    else if (HAS_AT(file, 0, "8BPS"))
        find_in_psd(findings, file);
    else if (HAS_AT(file, 0, "GIF8"))
        find_in_gif(findings, file);
#ifdef WITH_jxl
    else if (HAS_AT(file, 4, "JXL "))
        find_in_jxl(findings, file);
#endif
    iim_fill_gaps(findings);
}
