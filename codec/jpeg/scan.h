/* A plain baseline JPEG (codec/jpeg/plain.h) of one scan, taken apart so that thousands of threads
 * can decode it. Any thread. */
#pragma once

#include "codec/jpeg/codes.h"
#include "codec/jpeg/plain.h"

C_API_BEGIN

enum { JPEG_PIECE_BYTES = 128 }; /* Only the last piece of a restart interval has less. */

/* A piece's *entry* says where the first 8x8 block that starts in or after it does so: how many
 * bits after the piece's start, and at which place in its MCU. */
enum { JPEG_ENTRIES = JPEG_MAX_BLOCK_BYTES * 8 * 8, JPEG_UNKNOWN_ENTRY = JPEG_ENTRIES };

SHARED_INLINE uint32_t jpeg_entry(uint32_t bits, uint32_t place)
{
    return bits * 8 + place;
}

struct jpeg_tables {
    struct jpeg_codes codes[2][2]; /* [luma or chroma][DC or AC] */
    struct jpeg_quantisers quantisers;
};

/* The coded data that one device thread decodes. It ends where the next piece starts, and never
 * spans two restart intervals. */
struct jpeg_piece {
    uint32_t start;    /* In bytes. */
    uint32_t interval; /* Which restart interval it is in. */
    uint32_t leader;   /* That interval's first piece. */
    /* Certain for a leader, very likely in a flat area, and unknown elsewhere. */
    uint32_t entry;
};

struct jpeg_scan {
    struct jpeg_frame frame;
    uint32_t interval_blocks, piece_count;
    /* One memory_alloc() block, to be copied whole: the tables, then the pieces and one more that
     * marks the end, then the data with no stuffed bytes or markers. Each is 16-byte aligned. */
    uint8_t *block;
    size_t pieces_offset, data_offset, size;
};

/* The most that jpeg_scan_read() allocates; 0 if the headers rule the file out. */
size_t jpeg_scan_bytes(struct bytes file, struct shape shape);

/* False if the file is not of this kind, or there is no memory. `shape` is what reader_open()
 * found. The scan holds its own copy until jpeg_scan_free(). A failure leaves nothing to free. */
bool jpeg_scan_read(struct jpeg_scan *scan, struct bytes file, struct shape shape);

/* Accepts a zeroed or freed scan. */
void jpeg_scan_free(struct jpeg_scan *scan);

C_API_END
