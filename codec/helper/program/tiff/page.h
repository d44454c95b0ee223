/* What a TIFF's current page holds, and how it is stored. */
#pragma once

#include <tiffio.h>

#include "core/image.h"

struct page {
    struct shape shape;   /* Of the result: a palette, YCbCr and CMYK become RGB. */
    uint16_t photometric; /* Of the samples that libtiff gives. */
    int compression;
    int bits, samples; /* In a sample; in a pixel. */
    int colours;       /* The first 1, 3 or 4 samples. */
    int alpha_sample;  /* 0 if there is none. */
    bool premultiplied;
    bool planar;     /* Each sample has blocks of its own. */
    bool needs_rgba; /* Only libtiff's RGBA interface can decode it. */

    /* A block is a tile, or a strip as wide as the page. */
    bool tiled;
    uint32_t block_width, block_height;
    size_t block_bytes, block_row_bytes;
};

/* Reads tags only. Fails for a kind that blurd does not read, naming it. */
bool page_read(struct page *page, TIFF *tiff, struct error *error);

/* Whether the file on the channel is a camera's raw one, whose first page is only a preview. */
bool page_is_camera_raw(void);

bool fail_camera_raw(struct error *error);
