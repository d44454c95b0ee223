/* giflib at work on a file, a row at a time. It cannot rewind, so each reading of a frame needs a
 * new decoder. One thread at a time. Failures are as for reader_read(). */
#pragma once

#include <gif_lib.h>

#include "codec/gif/blocks.h"
#include "codec/parse.h"

#define GIFLIB_BYTES (64 * KIB)

struct gif_decoder {
    GifFileType *gif;
    struct bytes rest;
    struct work *work;
    bool ran_out;
    bool in_pixels;    /* The headers have been read, and `rest` is a chain of sub-blocks. */
    size_t block_left; /* Of the current sub-block. */
};

/* Reads the screen's header and palette, and leaves `rest` after them. Close the decoder whatever
 * the result. */
bool gif_decoder_open(struct gif_decoder *decoder, struct bytes file, struct work *work, struct error *error);
void gif_decoder_close(const struct gif_decoder *decoder);

/* Reads the frame's header and palette. */
bool gif_decoder_start(struct gif_decoder *decoder, const struct gif_frame *frame, struct error *error);

void gif_decoder_palette(const struct gif_decoder *decoder, const struct gif_frame *frame, struct palette *palette);

/* Decodes the frame's next stored row, the `index`th, and says which of its rows that is. */
bool gif_decoder_row(const struct gif_decoder *decoder, int index, uint8_t *indices, int *y, struct error *error);
