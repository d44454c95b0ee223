#include "codec/jpeg/scan.h"

#include <string.h>

#include "codec/jpeg/flat.h"
#include "codec/jpeg/segments.h"
#include "core/memory.h"

/* Whether the scan has every coefficient of every component, and one pair of tables for chroma. */
static bool is_only_scan(const struct jpeg_headers *headers, int components)
{
    const uint8_t *sof = headers->frame.data, *sos = headers->scan.data;
    if (headers->progressive || headers->scan.size != 4 + 2 * (size_t)components ||
        sos[0] != components || memcmp(sos + headers->scan.size - 3, "\x00\x3f\x00", 3) != 0)
        return false;
    for (int c = 0; c < components; c++)
        if (sos[1 + 2 * c] != sof[6 + 3 * c] || (sos[2 + 2 * c] & ~0x33))
            return false;
    return components == 1 || sos[4] == sos[6];
}

static uint32_t interval_count(const struct jpeg_scan *scan)
{
    return (uint32_t)div_up(scan->frame.total_blocks, scan->interval_blocks);
}

/* Fills in all but the block and the pieces. scan->size is the most that the block may need. */
static bool lay_out(struct jpeg_scan *scan, struct jpeg_headers *headers, struct bytes file,
                    struct shape shape)
{
    *scan = (struct jpeg_scan){0};
    const struct jpeg_frame *frame = &scan->frame;
    if (!jpeg_read_plain_headers(headers, &scan->frame, file, shape) ||
        !is_only_scan(headers, shape.channels))
        return false;
    scan->interval_blocks = headers->restart_interval
                                ? headers->restart_interval * frame->mcu_blocks
                                : frame->total_blocks;
    /* An interval takes a byte of data and a marker, at the least. */
    const size_t coded = headers->rest.size, intervals = interval_count(scan);
    const size_t most_pieces = coded / JPEG_PIECE_BYTES + intervals + 1;
    scan->pieces_offset = sizeof(struct jpeg_tables);
    scan->data_offset = scan->pieces_offset + most_pieces * sizeof(struct jpeg_piece);
    scan->size = scan->data_offset + coded + JPEG_DATA_PADDING;
    return intervals <= coded / 3;
}

static bool build_tables(struct jpeg_tables *tables, const struct jpeg_headers *headers,
                         int components)
{
    for (int c = 0; c < 2; c++) {
        const uint8_t numbers = headers->scan.data[2 + 2 * MIN(c, components - 1)];
        struct jpeg_codes *codes = tables->codes[c];
        if (!jpeg_build_codes(&codes[JPEG_DC], headers->huffman[JPEG_DC][numbers >> 4], JPEG_DC) ||
            !jpeg_build_codes(&codes[JPEG_AC], headers->huffman[JPEG_AC][numbers & 3], JPEG_AC))
            return false;
    }
    return jpeg_read_quantisers(&tables->quantisers, headers);
}

static bool cut_into_pieces(struct jpeg_scan *scan, struct bytes rest)
{
    uint8_t *data = scan->block + scan->data_offset;
    struct jpeg_piece *pieces = (struct jpeg_piece *)(scan->block + scan->pieces_offset);
    const uint32_t intervals = interval_count(scan);
    size_t size = 0;
    uint32_t count = 0;
    for (uint32_t interval = 0; interval < intervals; interval++) {
        size_t start = size;
        const int expected =
            interval + 1 == intervals ? MARKER_EOI : MARKER_RST0 + (int)(interval % 8);
        if (jpeg_unstuff(data, &size, &rest) != expected || size == start)
            return false;
        for (const uint32_t leader = count; start < size; start += JPEG_PIECE_BYTES, count++)
            pieces[count] = (struct jpeg_piece){(uint32_t)start, interval, leader,
                                                count == leader ? 0 : JPEG_UNKNOWN_ENTRY};
    }
    memset(data + size, 0, JPEG_DATA_PADDING);
    pieces[count] = (struct jpeg_piece){(uint32_t)size, intervals, count, 0};
    scan->piece_count = count;
    scan->size = scan->data_offset + size + JPEG_DATA_PADDING;
    /* More data than the blocks could hold would only keep the device busy. */
    return size <= (size_t)scan->frame.total_blocks * JPEG_MAX_BLOCK_BYTES;
}

size_t jpeg_scan_bytes(struct bytes file, struct shape shape)
{
    struct jpeg_scan scan;
    struct jpeg_headers headers;
    return lay_out(&scan, &headers, file, shape) ? scan.size : 0;
}

bool jpeg_scan_read(struct jpeg_scan *scan, struct bytes file, struct shape shape)
{
    struct jpeg_headers headers;
    if (!lay_out(scan, &headers, file, shape))
        return false;
    scan->block = memory_alloc(scan->size);
    if (!scan->block ||
        !build_tables((struct jpeg_tables *)scan->block, &headers, shape.channels) ||
        !cut_into_pieces(scan, headers.rest)) {
        jpeg_scan_free(scan);
        return false;
    }
    jpeg_mark_flat_pieces(scan);
    return true;
}

void jpeg_scan_free(struct jpeg_scan *scan)
{
    memory_free(scan->block);
    scan->block = NULL;
}
