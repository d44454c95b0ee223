/* Expands a GIF frame's LZW data, a row at a time. giflib follows a chain of prefixes for every
 * pixel, which takes several times as long. One thread at a time. */
#pragma once

#include "core/error.h"
#include "core/work.h"

enum { LZW_CODES = 4096, LZW_CHUNK = 8 };

/* All that changes with each code. */
struct lzw_cursor {
    struct bytes rest; /* Sub-blocks: a length byte and that many bytes, until a length of 0. */
    size_t block_left;
    uint64_t bits;
    int bit_count;

    int width, next_code;
    bool last_is_open; /* The newest entry still lacks its last byte. */
    size_t filled;     /* Of `indices`. */
};

struct lzw {
    struct lzw_cursor cursor;
    int literal_width;
    /* A string is a whole number of chunks, which its `stem` spells, and then up to one more. */
    struct lzw_entry {
        _Alignas(16) uint8_t tail[LZW_CHUNK];
        uint16_t stem, last_index;
        uint8_t first;
    } entries[LZW_CODES];

    size_t taken; /* Of `indices`. */
    uint8_t indices[];
};

/* The size of a `struct lzw` for rows of this width. */
size_t lzw_bytes(int row_width);

/* `literal_width` is the frame's "minimum code size", 8 at most, and `data` follows that. */
void lzw_start(struct lzw *lzw, int literal_width, struct bytes data);

/* The next row, until the next call; NULL for a failure as reader_read()'s. It reads no more data
 * than the row needs, so a file may be cut after its last pixel. */
const uint8_t *lzw_row(struct lzw *lzw, int row_width, struct work *work, struct error *error);
