/* A GIF's screen and frames, with giflib for the headers. Any thread. Failures are as for
 * reader_read(). */
#pragma once

#include "codec/gif/blocks.h"

/* Gives the sides that the screen's header claims, and what follows its palette. */
bool gif_read_screen(struct bytes file, int *width, int *height, struct bytes *rest,
                     struct error *error);

/* Checks the frame's header and palette. */
bool gif_check_frame(struct bytes file, const struct gif_frame *frame, struct error *error);

/* The most that gif_decode() allocates for a frame of this width. */
size_t gif_decode_bytes(int width);

/* Where a frame's rows go, as 8-bit RGB or RGBA, in the order in which they are stored. */
struct gif_rows {
    int channels;
    void (*take)(const void *context, int y, const uint8_t *row);
    const void *context;
};

bool gif_decode(struct bytes file, const struct gif_frame *frame, struct gif_rows rows,
                struct work *work, struct error *error);
