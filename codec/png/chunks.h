/* What a PNG file's chunks say, found without copying or inflating any. Any thread. */
#pragma once

#include "codec/parse.h"

enum { PNG_SIGNATURE_BYTES = 8, APNG_SEQUENCE_BYTES = 4 };

/* pHYs holds two densities and the code of their unit. */
enum { PNG_PHYS_BYTES = 9, PNG_PER_METRE = 1 };

enum png_colour_type {
    PNG_GREY = 0,
    PNG_RGB = 2,
    PNG_INDEXED = 3,
    PNG_GREY_ALPHA = 4,
    PNG_RGBA = 6,
};

/* The start of a PNG reader's state, with views into the file. An optional chunk that is absent or
 * has a false CRC is empty. */
struct png_file {
    struct shape shape; /* Once decoded. */
    enum png_colour_type colour_type;
    int bits, samples; /* As stored: bits to a sample, and samples to a pixel. */
    bool interlaced;
    struct bytes plte, trns, exif, iccp, cicp, srgb, gama, chrm, phys; /* Payloads. */
    struct bytes late_exif; /* After the pixels, where browsers do not look. */
    struct bytes from_idat; /* From the first IDAT on. */
    size_t idat_count, idat_bytes;
    bool idats_have_gap;    /* Another chunk lies between two IDATs, which PNG forbids. */
    bool last_idat_is_cut;  /* The file ends inside it. It may still hold the last pixel. */
    uint32_t frames, plays; /* As an APNG's acTL chunk says; else 0. */
    bool idat_is_a_frame, has_later_frames; /* An fcTL chunk comes before the IDATs; after them. */
};

/* Whether the IDATs hold a picture only for viewers that do not know APNG, and not the first frame.
 */
static inline bool png_hides_idat(const struct png_file *png)
{
    return png->frames > 0 && !png->idat_is_a_frame && png->has_later_frames;
}

/* Fills `png`, which starts zeroed. Checks the structure, and the CRC of each chunk that it uses
 * except the IDATs, which are checked as they are inflated. */
bool png_read_chunks(struct bytes file, struct png_file *png, struct error *error);

struct png_chunk {
    const uint8_t *type;       /* Four letters. */
    struct bytes payload, crc; /* As much of each as the file has. */
};

/* Takes the next chunk off `rest`, unless that is too short for a length and a type. */
bool png_next_chunk(struct bytes *rest, struct png_chunk *chunk);

static inline bool png_chunk_is(struct png_chunk chunk, const char *type)
{
    return memcmp(chunk.type, type, 4) == 0;
}

static inline bool png_chunk_is_cut(struct png_chunk chunk)
{
    return chunk.crc.size < 4;
}

/* An IEND chunk that was added after a cut must not be inflated as the last pixels. */
static inline bool png_ends_with_iend(struct bytes file)
{
    return HAS_AT(file, file.size - 8, "IEND");
}

/* Takes the next IDAT off `rest`, which starts as `from_idat` and has `idat_count` of them. In a
 * later frame of an APNG they are fdAT chunks, and the payload leaves out the sequence number. */
struct png_chunk png_next_idat(struct bytes *rest);

/* Compares as many of the CRC's four bytes as the file has. */
bool png_crc_is_true(struct png_chunk chunk);

/* The bytes that so many pixels of a row take, without the filter's number. */
size_t png_stored_row_bytes(const struct png_file *png, int width);

/* Grey goes through a palette too, if it has under 8 bits or a transparent level. */
bool png_uses_palette(const struct png_file *png);
void png_load_palette(const struct png_file *png, struct palette *palette);
