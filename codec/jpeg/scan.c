#include "codec/jpeg/scan.h"

#include <string.h>

#include "codec/byte_order.h"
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

enum { MAX_PERIOD = 63 };

/* In a flat area, every MCU is the same few bits: for each block, "same mean as the last" and "end
 * of block". A decoder that starts at a wrong place in such data may never synchronise. But the
 * tables say what those bits are, so the right place can be recognised. This holds the 64 bits that
 * follow each bit of that MCU, and the entry of a piece that starts there. */
struct pattern {
    uint32_t period; /* In bits. */
    uint64_t next_bits[MAX_PERIOD];
    uint32_t entries[MAX_PERIOD];
};

/* Appends the code that has no value and this advance. False if that is a long one, as it would
 * not be in a picture with much flat area. */
static bool append_code(uint64_t *bits, uint32_t *length, const struct jpeg_codes *codes,
                        uint32_t advance)
{
    for (uint32_t i = 0; i < COUNT_OF(codes->lookup); i++) {
        const uint32_t code = codes->lookup[i];
        if (jpeg_code_size(code) == 0 && jpeg_code_advance(code) == advance) {
            *bits =
                *bits << jpeg_code_length(code) | i >> (JPEG_LOOKUP_BITS - jpeg_code_length(code));
            *length += jpeg_code_length(code);
            return *length <= MAX_PERIOD;
        }
    }
    return false;
}

/* False if the pattern cannot tell the places apart, as when optimised tables make it all zeros. */
static bool make_pattern(struct pattern *pattern, const struct jpeg_scan *scan)
{
    const struct jpeg_tables *tables = (const struct jpeg_tables *)scan->block;
    const struct jpeg_frame *frame = &scan->frame;
    uint64_t mcu = 0;
    uint32_t period = 0;
    for (uint32_t place = 0; place < frame->mcu_blocks; place++) {
        const struct jpeg_codes *codes =
            tables->codes[(int)place >= frame->luma_columns * frame->luma_rows];
        const uint32_t start = period;
        if (!append_code(&mcu, &period, &codes[JPEG_DC], 1) ||
            !append_code(&mcu, &period, &codes[JPEG_AC], JPEG_END_OF_BLOCK))
            return false;
        pattern->entries[start] = jpeg_entry(0, place);
        for (uint32_t bit = start + 1; bit < period; bit++)
            pattern->entries[bit] = jpeg_entry(period - bit, (place + 1) % frame->mcu_blocks);
    }
    pattern->period = period;

    uint64_t bits = mcu << 1 << (MAX_PERIOD - period);
    for (uint32_t filled = period; filled < 64; filled *= 2)
        bits |= bits >> filled;
    for (uint32_t bit = 0; bit < period; bit++) {
        if (bit > 0 && bits == pattern->next_bits[0])
            return false;
        pattern->next_bits[bit] = bits;
        bits = bits << 1 | (bits >> (period - 1) & 1);
    }
    return true;
}

static uint32_t recognise(const struct pattern *pattern, const uint8_t *data)
{
    const uint64_t first = load_be64(data), second = load_be64(data + 8);
    if (first == (first << pattern->period | second >> (64 - pattern->period)))
        for (uint32_t bit = 0; bit < pattern->period; bit++)
            if (first == pattern->next_bits[bit])
                return pattern->entries[bit];
    return JPEG_UNKNOWN_ENTRY;
}

static void mark_flat_pieces(struct jpeg_scan *scan)
{
    struct pattern pattern;
    if (!make_pattern(&pattern, scan))
        return;
    const uint8_t *data = scan->block + scan->data_offset;
    struct jpeg_piece *pieces = (struct jpeg_piece *)(scan->block + scan->pieces_offset);
    for (uint32_t i = 0; i < scan->piece_count; i++)
        if (pieces[i].entry == JPEG_UNKNOWN_ENTRY)
            pieces[i].entry = recognise(&pattern, data + pieces[i].start);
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
    mark_flat_pieces(scan);
    return true;
}

void jpeg_scan_free(struct jpeg_scan *scan)
{
    memory_free(scan->block);
    scan->block = NULL;
}
