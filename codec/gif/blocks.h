/* Finds a GIF's frames. The blocks between them are walked here, since giflib would copy each one.
 * Any thread. */
#pragma once

#include "codec/animation/composer.h"

enum { GIF_NO_INDEX = -1 };

struct gif_frame {
    struct bytes data; /* From its header to the end of its pixel data, or of the file. */
    struct patch patch;
    int transparent_index;
};

/* Starts as the file after its screen's header and palette, and 1 play. */
struct gif_blocks {
    struct bytes rest;
    uint32_t plays;
    bool is_cut; /* The file has ended where a frame was announced or begun. */
};

/* False if there are no more. The frame's pixel data may still be cut. */
bool gif_next_frame(struct gif_blocks *blocks, struct gif_frame *frame);
