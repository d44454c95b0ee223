/* `recompress=changed` on the host: a scan in which each MCU with no marked pixel has the source's
 * coefficients, and libjpeg makes the others from the result's pixels, with the source's sampling
 * and quantisation tables. A viewer may blend a new MCU's colour one pixel into the next.
 *
 * libjpeg is set up as for any picture, but is given only the rows of MCUs that hold a mark, and
 * the last. The source's blocks are slipped in ahead of its Huffman coder. One thread at a time. */
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/coefficients.h"

struct jpeg_recompressor {
    const struct writer *writer;
    const struct jpeg_kept_blocks *source;
    int mcu_width, mcu_height; /* In pixels. */
    int mcu_columns, mcu_rows;
    int fed_height;    /* Of the picture that libjpeg must be told to expect. */
    uint8_t *changed;  /* For each MCU, whether it is marked. It follows the band's pixels. */
    struct image band; /* A row of MCUs, turned back as it was stored. */
    int column, row;   /* Of the next MCU to be coded. */
    boolean (*code_mcu)(j_compress_ptr jpeg, JBLOCKROW *blocks); /* libjpeg's. */
};

/* The most that jpeg_recompressor_open() allocates. */
size_t jpeg_recompressor_bytes(const struct writer *writer);

/* The writer's source has been read with `keeps_blocks`, and its marks are set. Fails with
 * ERROR_CORRUPT_IMAGE if nothing can be coded with the source's tables. Close it in any case. */
bool jpeg_recompressor_open(struct jpeg_recompressor *recompressor, const struct writer *writer,
                            struct error *error);

/* In place of jpeg_write_scanlines(), before any call of that. `frame` is upright. Failures leave
 * through the compressor's guard. Takes jpeg->client_data. */
void jpeg_recompressor_write(struct jpeg_recompressor *recompressor, j_compress_ptr jpeg,
                             const struct image *frame, struct work *work);

/* Accepts a zeroed one. */
void jpeg_recompressor_close(struct jpeg_recompressor *recompressor);
