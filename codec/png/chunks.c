#include "codec/png/chunks.h"

#include <libdeflate.h>

enum { PREFIX_BYTES = 8, CRC_BYTES = 4, IHDR_BYTES = 13, ANCILLARY_BIT = 0x20 };

bool png_next_chunk(struct bytes *rest, struct png_chunk *chunk)
{
    if (rest->size < PREFIX_BYTES)
        return false;
    const size_t length = load_be32(rest->data);
    chunk->type = rest->data + 4;
    *rest = bytes_from(*rest, PREFIX_BYTES);
    chunk->payload = bytes_take(rest, length);
    chunk->crc = bytes_take(rest, CRC_BYTES);
    return true;
}

struct png_chunk png_next_idat(struct bytes *rest)
{
    struct png_chunk chunk = {0}, next;
    if (!png_next_chunk(rest, &chunk))
        return chunk;
    for (struct bytes ahead = *rest;
         png_next_chunk(&ahead, &next) && memcmp(next.type, chunk.type, 4) != 0;)
        *rest = ahead;
    if (png_chunk_is(chunk, "fdAT"))
        chunk.payload = bytes_from(chunk.payload, APNG_SEQUENCE_BYTES);
    return chunk;
}

bool png_crc_is_true(struct png_chunk chunk)
{
    uint8_t crc[CRC_BYTES];
    const uint8_t *end = chunk.payload.data + chunk.payload.size;
    store_be32(crc, libdeflate_crc32(0, chunk.type, (size_t)(end - chunk.type)));
    return memcmp(crc, chunk.crc.data, chunk.crc.size) == 0;
}

/* The samples in a stored pixel; 0 if PNG does not allow this type at this depth. */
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
    if (png_chunk_is(chunk, "CgBI"))
        return fail(error, ERROR_UNSUPPORTED_FORMAT,
                    "the image is Apple's CgBI variant of PNG; use a standard PNG");
    if (!png_chunk_is(chunk, "IHDR") || chunk.payload.size != IHDR_BYTES)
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
                  {"cHRM", &png->chrm}, {"pHYs", &png->phys}};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (png_chunk_is(chunk, wanted[i].type) && !wanted[i].payload->data &&
            png_crc_is_true(chunk))
            *wanted[i].payload = chunk.payload;
    if (png_chunk_is(chunk, "acTL") && chunk.payload.size == 8) {
        png->frames = load_be32(chunk.payload.data);
        png->plays = load_be32(chunk.payload.data + 4);
    }
    png->idat_is_a_frame |= png_chunk_is(chunk, "fcTL");
}

static bool note_chunk(struct png_chunk chunk, struct png_file *png, struct error *error)
{
    if (png_chunk_is(chunk, "IDAT")) {
        png->idat_count++;
        png->idat_bytes += chunk.payload.size;
        png->last_idat_is_cut = png_chunk_is_cut(chunk);
    } else if (png->idat_count) {
        png->has_later_frames |= png_chunk_is(chunk, "fcTL");
        if (png_chunk_is(chunk, "eXIf") && !png->late_exif.data && png_crc_is_true(chunk))
            png->late_exif = chunk.payload;
    } else if (chunk.type[0] & ANCILLARY_BIT) {
        note_ancillary(chunk, png);
    } else if (!png_chunk_is(chunk, "PLTE")) {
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
    struct bytes rest = bytes_from(file, PNG_SIGNATURE_BYTES);
    struct png_chunk chunk;
    if (!png_next_chunk(&rest, &chunk) || png_chunk_is_cut(chunk))
        return fail_cut_short(error, "PNG");
    if (!read_header(chunk, png, error))
        return false;

    for (bool after_idat = false;; after_idat = png_chunk_is(chunk, "IDAT")) {
        if (!png->idat_count)
            png->from_idat = rest;
        if (!png_next_chunk(&rest, &chunk) ||
            (png_chunk_is_cut(chunk) && !png_chunk_is(chunk, "IDAT"))) {
            if (!png->idat_count)
                return fail_cut_short(error, "PNG");
            break; /* Inflating will show whether every row is there. */
        }
        if (png_chunk_is(chunk, "IEND"))
            break;
        png->idats_have_gap |= png_chunk_is(chunk, "IDAT") && png->idat_count && !after_idat;
        if (!note_chunk(chunk, png, error))
            return false;
    }
    if (!png->idat_count)
        return fail_damaged(error, "PNG", "it has no pixel data");
    if (png->last_idat_is_cut && png_ends_with_iend(file))
        return fail_cut_short(error, "PNG");
    return settle_layout(png, error);
}

size_t png_stored_row_bytes(const struct png_file *png, int width)
{
    return div_up((size_t)width * (size_t)(png->samples * png->bits), 8);
}

bool png_uses_palette(const struct png_file *png)
{
    return png->samples == 1 && png->bits <= 8 && (png->bits < 8 || png->shape.channels > 1);
}

void png_load_palette(const struct png_file *png, struct palette *palette)
{
    palette_init(palette);
    for (size_t i = 0; i < png->plte.size / 3; i++) {
        memcpy(palette->colours[i], png->plte.data + 3 * i, 3);
        if (i < png->trns.size)
            palette->colours[i][3] = png->trns.data[i];
    }
    if (png->colour_type != PNG_GREY || !png_uses_palette(png))
        return;
    const int top = (1 << png->bits) - 1, key = png->trns.size ? png->trns.data[1] & top : -1;
    for (int level = 0; level <= top; level++) {
        palette->colours[level][0] = (uint8_t)(level * 255 / top);
        palette->colours[level][1] = level == key ? 0 : 255;
    }
}
