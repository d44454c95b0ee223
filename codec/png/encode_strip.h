/* What codec/png/encode.c asks of each kind of compression. A strip is some whole rows, compressed
 * on their own, so that several threads can each take one. Everything in a strip is borrowed. */
#pragma once

#include "core/image.h"
#include "core/work.h"

struct png_strip {
    const struct image *image;
    bool indexed; /* Its bytes hold a palette's indices. */
    int top, rows;
    const uint8_t *zeros; /* What lies above the first row, and IMAGE_TAIL_BYTES more. */
    uint8_t *scratch;     /* 64-byte aligned and not cleared. */
    struct work *work;
};

struct png_compressor {
    size_t strip_bytes; /* Of filtered rows, to aim for. A strip is at least one row. */
    /* For strips of up to `bytes` filtered bytes. */
    size_t (*scratch_bytes)(size_t bytes);
    size_t (*bound)(size_t bytes); /* The most that `compress` writes. */
    size_t library_bytes;          /* What one call of `compress` allocates for itself. */
    /* Writes deflate blocks, none final, that end on a byte, and gives the Adler-32 of the bytes
     * they hold. May overwrite the four bytes after them. Returns their size, or 0 if the work was
     * stopped or memory ran out. */
    size_t (*compress)(const struct png_strip *strip, uint8_t *out, uint32_t *adler);
};

extern const struct png_compressor png_fast, png_fast_avx2, png_small;

static inline const uint8_t *png_row_above(const struct png_strip *strip, int y)
{
    return y > 0 ? image_row(strip->image, y - 1) : strip->zeros;
}
