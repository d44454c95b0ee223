#include "codec/png/chunks.h"

#include <libdeflate.h>

enum { SIGNATURE_BYTES = 8, FRAMING_BYTES = 12, IHDR_BYTES = 13, ANCILLARY_BIT = 0x20 };

static bool next_chunk(struct bytes *rest, struct png_chunk *chunk)
{
    if (rest->size < FRAMING_BYTES || load_be32(rest->data) > rest->size - FRAMING_BYTES)
        return false;
    *chunk = (struct png_chunk){rest->data + 4, {rest->data + 8, load_be32(rest->data)}};
    *rest = bytes_from(*rest, FRAMING_BYTES + chunk->payload.size);
    return true;
}

static bool is(struct png_chunk chunk, const char *type)
{
    return memcmp(chunk.type, type, 4) == 0;
}

struct png_chunk png_next_idat(struct bytes *rest)
{
    struct png_chunk chunk = {0};
    while (next_chunk(rest, &chunk) && !is(chunk, "IDAT"))
        continue;
    return chunk;
}

bool png_crc_is_true(struct png_chunk chunk)
{
    return libdeflate_crc32(0, chunk.type, 4 + chunk.payload.size) ==
           load_be32(chunk.payload.data + chunk.payload.size);
}

/* 0 for a pair that PNG does not have. */
static int samples_of(int colour_type, int bits)
{
    const bool whole = bits == 8 || bits == 16, packed = bits == 1 || bits == 2 || bits == 4;
    switch (colour_type) {
    case PNG_GREY:
        return whole || packed;
    case PNG_INDEXED:
        return bits == 8 || packed;
    case PNG_GREY_ALPHA:
        return whole ? 2 : 0;
    case PNG_RGB:
        return whole ? 3 : 0;
    case PNG_RGBA:
        return whole ? 4 : 0;
    default:
        return 0;
    }
}

static bool read_header(struct png_chunk chunk, struct png_file *png, struct error *error)
{
    if (is(chunk, "CgBI"))
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the image is Apple's CgBI variant of PNG; send a standard PNG");
    if (!is(chunk, "IHDR") || chunk.payload.size != IHDR_BYTES)
        return fail_damaged(error, "PNG", "it does not start with an IHDR chunk");
    if (!png_crc_is_true(chunk))
        return fail_damaged(error, "PNG", "its header has a false checksum");
    const uint8_t *header = chunk.payload.data;
    png->bits = header[8];
    png->samples = samples_of(header[9], png->bits);
    if (png->samples == 0)
        return fail_damaged(error, "PNG", "its colour type or bit depth does not exist");
    if (header[10] != 0 || header[11] != 0 || header[12] > 1)
        return fail_damaged(error, "PNG", "its header names an unknown method");
    png->colour_type = header[9];
    png->interlaced = header[12];
    return set_sides(&png->shape, "PNG", load_be32(header), load_be32(header + 4), error);
}

static void note_ancillary(struct png_chunk chunk, struct png_file *png)
{
    const struct {
        const char *type;
        struct bytes *payload;
    } wanted[] = {{"eXIf", &png->exif}, {"tRNS", &png->trns}, {"iCCP", &png->iccp},
                  {"cICP", &png->cicp}, {"sRGB", &png->srgb}, {"gAMA", &png->gama},
                  {"cHRM", &png->chrm}};
    /* Only eXIf counts after the pixels, where some editors put it. */
    const size_t count = png->idat_count ? 1 : COUNT_OF(wanted);
    for (size_t i = 0; i < count; i++)
        if (is(chunk, wanted[i].type) && !wanted[i].payload->data && png_crc_is_true(chunk))
            *wanted[i].payload = chunk.payload;
    if (is(chunk, "acTL") && !png->idat_count && chunk.payload.size == 8)
        png->animated = load_be32(chunk.payload.data) > 1;
}

static bool note_chunk(struct png_chunk chunk, struct png_file *png, struct error *error)
{
    if (is(chunk, "IDAT")) {
        png->idat_count++;
        png->idat_bytes += chunk.payload.size;
    } else if (chunk.type[0] & ANCILLARY_BIT) {
        note_ancillary(chunk, png);
    } else if (png->idat_count) {
        return true; /* Viewers have shown the picture by now. */
    } else if (!is(chunk, "PLTE")) {
        return fail_damaged(error, "PNG", "it has an unknown critical chunk");
    } else if (png->colour_type == PNG_INDEXED) {
        if (!png_crc_is_true(chunk))
            return fail_damaged(error, "PNG", "its palette has a false checksum");
        png->plte = chunk.payload;
    }
    return true;
}

static bool settle_layout(struct png_file *png, struct error *error)
{
    const bool indexed = png->colour_type == PNG_INDEXED;
    if (indexed && (png->plte.size == 0 || png->plte.size % 3 != 0 || png->plte.size / 3 > 256))
        return fail_damaged(error, "PNG", "its palette is missing or malformed");
    const bool has_key = png->samples % 2 == 1 && png->trns.size == 2 * (size_t)png->samples;
    if (!indexed && !has_key)
        png->trns.size = 0;
    png->shape.channels = (indexed ? 3 : png->samples) + (png->trns.size > 0);
    png->shape.depth = MAX(png->bits, 8);
    return true;
}

bool png_read_chunks(struct bytes file, struct png_file *png, struct error *error)
{
    *png = (struct png_file){0};
    struct bytes rest = bytes_from(file, SIGNATURE_BYTES);
    struct png_chunk chunk;
    if (!next_chunk(&rest, &chunk))
        return fail_cut_short(error, "PNG");
    if (!read_header(chunk, png, error))
        return false;

    for (;;) {
        if (!png->idat_count)
            png->from_idat = rest;
        if (!next_chunk(&rest, &chunk)) {
            /* A still picture can do without what follows its pixels. */
            if (!png->idat_count || png->animated || HAS_AT(rest, 4, "IDAT"))
                return fail_cut_short(error, "PNG");
            break;
        }
        if (is(chunk, "IEND"))
            break;
        if (!note_chunk(chunk, png, error))
            return false;
    }
    if (!png->idat_count)
        return fail_damaged(error, "PNG", "it has no pixel data");
    return settle_layout(png, error);
}
