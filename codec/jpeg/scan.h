/* A plain baseline JPEG, taken apart so that thousands of threads can decode it. Any thread.
 *
 * Plain means 8 bits, Huffman coded, one scan that ends in EOI, and grey or YCbCr at 4:4:4, 4:2:2,
 * 4:4:0 or 4:2:0. Nothing here judges a file: one that is not plain, for whatever reason, goes to
 * reader_read(). So does one in which the device then finds a fault or data left over. That is why
 * a file gets the same answer on both back ends.
 *
 * An MCU (minimum coded unit) is all components' 8x8 blocks for one patch of pixels. */
#pragma once

#include "core/image.h"

C_API_BEGIN

enum {
    JPEG_PIECE_BYTES = 128, /* The most coded data in a piece. */
    JPEG_LOOKUP_BITS = 10,
    JPEG_DATA_PADDING = 16, /* Zeros after the data, so that a reader may run ahead. */
};

/* A Huffman table, laid out to decode the code that starts the next 16 bits of data. */
struct jpeg_huffman {
    /* By the first JPEG_LOOKUP_BITS: length << 8 | symbol, or 0 if the code is longer. */
    uint16_t lookup[1 << JPEG_LOOKUP_BITS];
    /* For longer codes. Taking those 16 bits as a number, the code's length is the least n for
     * which bits < limit[n], and its symbol is symbols[offset[n] + (bits >> (16 - n))]. */
    int32_t limit[17], offset[17];
    uint8_t symbols[256];
};

struct jpeg_tables {
    struct jpeg_huffman huffman[2][2]; /* [luma or chroma][DC or AC] */
    uint16_t quantisers[3][64];        /* For each component, in zigzag order. */
};

/* The coded data that one device thread decodes. It ends where the next piece starts, and never
 * spans two restart intervals. */
struct jpeg_piece {
    uint32_t start;    /* In bytes. */
    uint32_t interval; /* Which restart interval it is in. */
    uint32_t leader;   /* That interval's first piece. */
};

struct jpeg_frame {
    struct shape shape;
    int luma_columns, luma_rows; /* Luma blocks in an MCU: 1 or 2 each way. */
    int mcu_columns, mcu_rows;
    uint32_t mcu_blocks, interval_blocks, total_blocks;
    uint32_t piece_count;
};

struct jpeg_scan {
    struct jpeg_frame frame;
    /* One memory_alloc() block, to be copied whole: the tables, then the data with no stuffed
     * bytes or markers, then the pieces and one more that marks the end. */
    uint8_t *block;
    size_t data_offset, pieces_offset, size;
};

/* The most that jpeg_scan_read() allocates. */
size_t jpeg_scan_bytes(size_t file_size);

/* False if the file is not plain, or there is no memory. `shape` is what reader_open() found.
 * The scan holds its own copy until jpeg_scan_free(). A failure leaves nothing to free. */
bool jpeg_scan_read(struct jpeg_scan *scan, struct bytes file, struct shape shape);

/* Accepts a zeroed or freed scan. */
void jpeg_scan_free(struct jpeg_scan *scan);

C_API_END
