/* A grey HEVC picture of any size. A decoder's surfaces cannot be written directly, so decoding
 * this is the way to erase the last caller's picture from one. Any thread. */
#pragma once

#include "codec/heic/tiles.h"

struct blank {
    struct hevc_settings settings;
    struct bytes slice;
    uint8_t *memory; /* Holds the slice. The caller frees it with free(). */
};

/* The sides are multiples of 8. With `ends_early`, the slice is sound but for lacking its last
 * block. False if there is no memory. */
bool blank_make(struct blank *blank, int width, int height, int bits, bool ends_early);
