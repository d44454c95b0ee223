/* What a PNG file's chunks say, found without copying or inflating any. Any thread. */
#pragma once

#include "codec/parse.h"

enum png_colour_type {
    PNG_GREY = 0,
    PNG_RGB = 2,
    PNG_INDEXED = 3,
    PNG_GREY_ALPHA = 4,
    PNG_RGBA = 6,
};

/* A PNG reader's state, with views into the file. An optional chunk that is absent or has a false
 * CRC is empty. */
struct png_file {
    struct shape shape; /* Once decoded. */
    enum png_colour_type colour_type;
    int bits, samples; /* As stored: bits to a sample, and samples to a pixel. */
    bool interlaced, animated;
    struct bytes plte, trns, exif, iccp, cicp, srgb, gama, chrm; /* Payloads. */
    struct bytes from_idat;                                      /* From the first IDAT on. */
    size_t idat_count, idat_bytes;
    bool idats_have_gap;   /* Another chunk lies between two IDATs, which PNG forbids. */
    bool last_idat_is_cut; /* The file ends inside it. It may still hold the last pixel. */
};

/* Fills `png`, which starts zeroed. Checks the structure, and the CRC of each chunk that it uses
 * except the IDATs, which are checked as they are inflated. */
bool png_read_chunks(struct bytes file, struct png_file *png, struct error *error);

struct png_chunk {
    const uint8_t *type;       /* Four letters. */
    struct bytes payload, crc; /* As much of each as the file has. */
};

/* Takes the next IDAT off `rest`, which starts as `from_idat` and has `idat_count` of them. */
struct png_chunk png_next_idat(struct bytes *rest);

/* Compares as many of the CRC's four bytes as the file has. */
bool png_crc_is_true(struct png_chunk chunk);

/* The bytes that so many pixels of a row take, without the filter's number. */
size_t png_stored_row_bytes(const struct png_file *png, int width);

/* Grey goes through a palette too, if it has under 8 bits or a transparent level. */
bool png_uses_palette(const struct png_file *png);
void png_load_palette(const struct png_file *png, struct palette *palette);
