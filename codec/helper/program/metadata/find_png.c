/* Finds metadata in a PNG: in the standard chunks, and in the text chunks of hexadecimal digits
 * that ImageMagick, GIMP and darktable write. */
#include <ctype.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "codec/helper/program/metadata/findings.h"
#include "codec/png/chunks.h"
#include "codec/png/container.h"

/* Some programs wrap the records in a Photoshop resource. */
static void read_raw_iim(struct findings *findings, struct bytes block)
{
    (HAS_AT(block, 0, "8BIM") ? photoshop_resources_read : iim_read)(findings, block);
}

static const struct keyword {
    const char *name;
    void (*read)(struct findings *findings, struct bytes block);
    uint32_t loss;
    bool is_hexadecimal;
} keywords[] = {
    {PNG_XMP_KEYWORD, xmp_read, HELPER_LOST_XMP, .is_hexadecimal = false},
    {"Raw profile type xmp", xmp_read, HELPER_LOST_XMP, .is_hexadecimal = true},
    {"Raw profile type exif", exif_read, HELPER_LOST_EXIF, .is_hexadecimal = true},
    {"Raw profile type APP1", exif_read, HELPER_LOST_EXIF, .is_hexadecimal = true},
    {"Raw profile type iptc", read_raw_iim, HELPER_LOST_IIM, .is_hexadecimal = true},
    {"Raw profile type 8bim", read_raw_iim, HELPER_LOST_IIM, .is_hexadecimal = true},
};

static void skip_past(struct bytes *rest, int terminator)
{
    const uint8_t *end = rest->size ? memchr(rest->data, terminator, rest->size) : NULL;
    bytes_take(rest, end ? (size_t)(end + 1 - rest->data) : rest->size);
}

/* Both of these fill `out` as far as its size allows, and set the size to what they wrote. */
static bool inflate_text(struct bytes text, struct buffer *out)
{
    z_stream stream = {.next_in = text.data,
                       .avail_in = (uInt)text.size,
                       .next_out = out->data,
                       .avail_out = (uInt)out->size};
    const bool whole = inflateInit(&stream) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    out->size = stream.total_out;
    inflateEnd(&stream);
    return whole;
}

/* The digits follow an empty line, a line with a name, and one with their count. `text` may be in
 * `out`. */
static void decode_hexadecimal(struct bytes text, struct buffer *out)
{
    for (int line = 0; line < 3; line++)
        skip_past(&text, '\n');
    size_t digits = 0;
    for (size_t i = 0; i < text.size && digits / 2 < out->size; i++) {
        const int digit = tolower(text.data[i]);
        if (!isxdigit(digit))
            continue;
        uint8_t *byte = &out->data[digits / 2];
        *byte = (uint8_t)((digits++ % 2 ? *byte << 4 : 0) |
                          (isdigit(digit) ? digit - '0' : digit - 'a' + 10));
    }
    out->size = digits / 2;
}

/* `room` is what may still be unpacked, by all of the file's chunks together. */
static void read_text(struct findings *findings, struct png_chunk chunk,
                      const struct keyword *keyword, size_t *room)
{
    struct bytes text = bytes_from(chunk.payload, strlen(keyword->name) + 1);
    bool is_deflated = png_chunk_is(chunk, "zTXt");
    bytes_take(&text, is_deflated);
    if (png_chunk_is(chunk, "iTXt")) {
        is_deflated = HAS_AT(bytes_take(&text, 2), 0, "\1");
        skip_past(&text, '\0'); /* The language. */
        skip_past(&text, '\0'); /* The keyword in that language. */
    }
    struct buffer unpacked = {malloc(MAX(*room, 1)), *room};
    bool whole = unpacked.data && !png_chunk_is_cut(chunk) && png_crc_is_true(chunk);
    if (whole && is_deflated) {
        whole = inflate_text(text, &unpacked);
        text = (struct bytes){unpacked.data, unpacked.size};
        *room -= unpacked.size;
    }
    if (whole && keyword->is_hexadecimal) {
        decode_hexadecimal(text, &unpacked);
        text = (struct bytes){unpacked.data, unpacked.size};
        whole = text.size > 0;
    }
    if (whole)
        keyword->read(findings, text);
    else
        findings->losses |= keyword->loss;
    free(unpacked.data);
}

void find_in_png(struct findings *findings, struct bytes file)
{
    size_t room = HELPER_METADATA_READ_BYTES;
    struct bytes rest = bytes_from(file, PNG_SIGNATURE_BYTES);
    for (struct png_chunk chunk; png_next_chunk(&rest, &chunk) && !png_chunk_is(chunk, "IEND");) {
        if (png_chunk_is(chunk, "eXIf")) {
            if (!png_chunk_is_cut(chunk) && png_crc_is_true(chunk))
                exif_read(findings, chunk.payload);
            else
                findings->losses |= HELPER_LOST_EXIF;
        }
        if (!png_chunk_is(chunk, "tEXt") && !png_chunk_is(chunk, "zTXt") &&
            !png_chunk_is(chunk, "iTXt"))
            continue;
        for (size_t i = 0; i < COUNT_OF(keywords); i++)
            if (bytes_match(chunk.payload, 0, keywords[i].name, strlen(keywords[i].name) + 1))
                read_text(findings, chunk, &keywords[i], &room);
    }
}
