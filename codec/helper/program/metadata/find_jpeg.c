/* Finds EXIF, XMP and IIM records in a JPEG's segments. The last two may be spread over several. */
#include <stdlib.h>

#include "codec/helper/program/metadata/findings.h"
#include "codec/helper/program/task.h"
#include "codec/jpeg/segments.h"
#include "codec/parse.h"

#define EXTENSION_NAME "http://ns.adobe.com/xmp/extension/"
#define PHOTOSHOP_NAME "Photoshop 3.0"
enum { MARKER_APP13 = 0xed, DIGEST_BYTES = 32 };

/* Gives what follows the name in the next segment that has this marker and name. */
static bool next_named(struct bytes *rest, int marker, const char *name, struct bytes *body)
{
    for (struct jpeg_segment segment;
         jpeg_next_segment(rest, &segment) && segment.marker != MARKER_SOS;)
        if (segment.marker == marker && bytes_match(segment.payload, 0, name, strlen(name) + 1)) {
            *body = bytes_from(segment.payload, strlen(name) + 1);
            return true;
        }
    return false;
}

/* What did not fit the main packet's segment is a second packet, in pieces. Each has a digest that
 * the main packet names, the whole's size, and its own offset. */
static void read_extension(struct findings *findings, struct bytes file, struct bytes main_packet)
{
    struct bytes digest = {0};
    struct buffer packet = {0};
    size_t copied = 0;
    for (struct bytes piece; next_named(&file, MARKER_APP1, EXTENSION_NAME, &piece);) {
        const struct bytes its = bytes_take(&piece, DIGEST_BYTES);
        const uint64_t size = take_number(&piece, 4), offset = take_number(&piece, 4);
        if (!packet.data && piece.size &&
            memmem(main_packet.data, main_packet.size, its.data, its.size)) {
            digest = its;
            packet.size = MIN(size, HELPER_METADATA_READ_BYTES);
            packet.data = calloc(packet.size + 1, 1);
        }
        if (packet.data && piece.size && memcmp(its.data, digest.data, DIGEST_BYTES) == 0 &&
            offset + piece.size <= packet.size) {
            memcpy(packet.data + offset, piece.data, piece.size);
            copied += piece.size;
        }
    }
    if (copied < packet.size)
        findings->losses |= HELPER_LOST_XMP;
    if (copied > 0)
        xmp_read(findings, (struct bytes){packet.data, packet.size});
    free(packet.data);
}

static void read_resources(struct findings *findings, struct bytes file)
{
    struct buffer all = {malloc(HELPER_METADATA_READ_BYTES), 0};
    for (struct bytes piece; next_named(&file, MARKER_APP13, PHOTOSHOP_NAME, &piece);) {
        if (!all.data || piece.size > HELPER_METADATA_READ_BYTES - all.size) {
            findings->losses |= HELPER_LOST_IIM;
            break;
        }
        memcpy(all.data + all.size, piece.data, piece.size);
        all.size += piece.size;
    }
    photoshop_resources_read(findings, (struct bytes){all.data, all.size});
    free(all.data);
}

void find_in_jpeg(struct findings *findings, struct bytes file)
{
    struct bytes body, first_packet = {0};
    for (struct bytes rest = file; next_named(&rest, MARKER_APP1, "Exif", &body);)
        exif_read(findings, bytes_from(body, 1)); /* A byte pads the name. */
    for (struct bytes rest = file; next_named(&rest, MARKER_APP1, JPEG_XMP_NAME, &body);) {
        xmp_read(findings, body);
        first_packet = first_packet.size ? first_packet : body;
    }
    if (first_packet.size)
        read_extension(findings, file, first_packet);
    read_resources(findings, file);
}
