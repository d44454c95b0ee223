/* PNG files made from parts, so that a test chooses the rows, the compressor and the chunks. Free
 * every buffer with free(). */
#pragma once

#include "core/memory.h"
#include "tests/unit/png_check.h"

struct png_kind {
    int width, height, colour_type, bits;
    bool transparent; /* It has a tRNS chunk, if its colour type allows one. */
};

enum { ANY_FILTER = -1 };

/* Rows as a PNG compresses them: any bytes will do after each filter's number. */
struct buffer pattern_rows(struct png_kind kind, enum pattern pattern, int filter);
/* Like a filtered photograph: small residuals, and copies from every distance. */
struct buffer photo_rows(struct png_kind kind, int filter);

struct zlib_recipe {
    int level, strategy;
    int memory_level;   /* 8 if unset. It decides the length of a block. */
    size_t flush_bytes; /* If set, it ends a block after so many, with `flush`. */
    int flush;
    bool wavers; /* After each flush, it takes another level and strategy at random. */
};
struct buffer zlib_stream(struct buffer rows, struct zlib_recipe recipe);
struct buffer libdeflate_stream(struct buffer rows, int level);

/* A single final block of literals, however many, as fpnge and stb_image_write make. It has the
 * fixed code, or a dynamic one in which all but one literal have 8 bits. */
struct buffer one_block_stream(struct buffer rows, bool dynamic);

/* For writing other streams bit by bit. finish_stream() adds the Adler-32 of `rows`. */
struct bit_writer {
    uint8_t *data;
    size_t position;
};
struct bit_writer start_stream(size_t most_bytes);
void put_bits(struct bit_writer *writer, uint32_t value, int count);
void put_codeword(struct bit_writer *writer, uint32_t codeword, int length);
void put_fixed_symbol(struct bit_writer *writer, uint32_t symbol);
struct buffer finish_stream(struct bit_writer writer, struct buffer rows);

/* Every IDAT but the last has `idat_bytes`, or if that is 0, a random few or none. */
struct buffer png_file_of(struct png_kind kind, struct buffer stream, size_t idat_bytes);

/* Makes the CRC of every whole chunk true. */
void repair_crcs(struct buffer file);

/* The file must be sound. Free the result with image_free(). */
struct image libpng_read(struct buffer file);
