#include "codec/jpeg/scan.h"

#include <string.h>

#include "codec/byte_order.h"
#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/segments.h"
#include "core/memory.h"

/* Bit positions must fit in 32 bits. */
#define MAX_FILE_BYTES (256 * MIB)

/* Views of the segments before the scan. A table's view starts after its number. */
struct headers {
    struct bytes frame, scan;
    const uint8_t *quantisers[4], *huffman[2][4];
    unsigned restart_interval;
};

static bool note_quantisers(struct headers *headers, struct bytes segment)
{
    for (size_t at = 0; at < segment.size; at += 65) {
        if (segment.size - at < 65 || segment.data[at] > 3) /* 16-bit tables also fail this. */
            return false;
        headers->quantisers[segment.data[at]] = segment.data + at + 1;
    }
    return true;
}

static bool note_huffman_tables(struct headers *headers, struct bytes segment)
{
    for (size_t at = 0; at < segment.size;) {
        const uint8_t *table = segment.data + at;
        if (segment.size - at < 17 || (table[0] & ~0x13))
            return false;
        size_t symbols = 0;
        for (int length = 1; length <= 16; length++)
            symbols += table[length];
        at += 17 + symbols;
        if (symbols > 256 || at > segment.size)
            return false;
        headers->huffman[table[0] >> 4][table[0] & 3] = table + 1;
    }
    return true;
}

static bool note_segment(struct headers *headers, int marker, struct bytes segment)
{
    switch (marker) {
    case MARKER_SOF0:
    case MARKER_SOF1:
        if (headers->frame.data)
            return false;
        headers->frame = segment;
        return true;
    case MARKER_SOS:
        headers->scan = segment;
        return headers->frame.data != NULL;
    case MARKER_DQT:
        return note_quantisers(headers, segment);
    case MARKER_DHT:
        return note_huffman_tables(headers, segment);
    case MARKER_DRI:
        headers->restart_interval = segment.size == 2 ? load_be16(segment.data) : 0;
        return segment.size == 2;
    case MARKER_APP14: /* Adobe's transform 1 is YCbCr. */
        return segment.size < 12 || memcmp(segment.data, "Adobe", 5) != 0 || segment.data[11] == 1;
    default:
        return (marker >= MARKER_APP0 && marker <= MARKER_APP15) || marker == MARKER_COM;
    }
}

/* Stricter than jpeg_next_segment(): a stray byte makes the file not plain. */
static bool read_headers(struct headers *headers, struct bytes file)
{
    if (file.size < 2 || file.data[0] != 0xff || file.data[1] != MARKER_SOI)
        return false;
    for (size_t at = 2; !headers->scan.data;) {
        if (file.size - at < 4 || file.data[at] != 0xff)
            return false;
        const size_t length = load_be16(file.data + at + 2);
        if (length < 2 || length > file.size - at - 2 ||
            !note_segment(headers, file.data[at + 1],
                          (struct bytes){file.data + at + 4, length - 2}))
            return false;
        at += 2 + length;
    }
    return true;
}

static bool read_frame(struct jpeg_frame *frame, const struct headers *headers, struct shape shape)
{
    const uint8_t *sof = headers->frame.data, *sos = headers->scan.data;
    const int count = shape.channels;
    if ((count != 1 && count != 3) || headers->frame.size != 6 + 3 * (size_t)count ||
        headers->scan.size != 4 + 2 * (size_t)count)
        return false;
    if (sof[0] != 8 || load_be16(sof + 1) != shape.height || load_be16(sof + 3) != shape.width ||
        sof[5] != count || sos[0] != count ||
        memcmp(sos + headers->scan.size - 3, "\x00\x3f\x00", 3) != 0)
        return false;
    /* libjpeg stops smoothing chroma in narrower images, and refuses longer sides. */
    if (shape.width < 5 || MAX(shape.width, shape.height) > JPEG_MAX_SIDE)
        return false;
    /* Components are numbered from 0 or 1; other names, such as R, G and B, may not be YCbCr. */
    for (int c = 0; c < count; c++)
        if (sof[6] > 1 || sof[6 + 3 * c] != sof[6] + c || sos[1 + 2 * c] != sof[6] + c ||
            (c > 0 && sof[7 + 3 * c] != 0x11))
            return false;
    const int columns = sof[7] >> 4, rows = sof[7] & 15;
    if (columns < 1 || columns > 2 || rows < 1 || rows > 2)
        return false;

    frame->shape = shape;
    frame->luma_columns = count == 1 ? 1 : columns; /* A grey file's MCU is one block. */
    frame->luma_rows = count == 1 ? 1 : rows;
    frame->mcu_columns = (int)div_up((size_t)shape.width, 8 * (size_t)frame->luma_columns);
    frame->mcu_rows = (int)div_up((size_t)shape.height, 8 * (size_t)frame->luma_rows);
    frame->mcu_blocks = (uint32_t)(frame->luma_columns * frame->luma_rows + count - 1);
    frame->total_blocks = (uint32_t)(frame->mcu_columns * frame->mcu_rows) * frame->mcu_blocks;
    frame->interval_blocks = headers->restart_interval
                                 ? headers->restart_interval * frame->mcu_blocks
                                 : frame->total_blocks;
    return true;
}

static bool build_huffman(struct jpeg_huffman *table, const uint8_t *counts, int greatest_symbol)
{
    if (!counts)
        return false;
    *table = (struct jpeg_huffman){0};
    int code = 0, index = 0;
    for (int length = 1; length <= 16; length++, code *= 2) {
        if (code + counts[length - 1] >= 1 << length) /* No code may be all ones. */
            return false;
        table->offset[length] = index - code;
        for (int n = counts[length - 1]; n > 0; n--, code++, index++) {
            const uint8_t symbol = counts[16 + index];
            if (symbol > greatest_symbol)
                return false;
            table->symbols[index] = symbol;
            const int spare = JPEG_LOOKUP_BITS - length;
            for (int rest = 0; spare >= 0 && rest < 1 << spare; rest++)
                table->lookup[code << spare | rest] = (uint16_t)(length << 8 | symbol);
        }
        table->limit[length] = code << (16 - length);
    }
    return true;
}

static bool build_tables(struct jpeg_tables *tables, const struct headers *headers, int components)
{
    const uint8_t *sof = headers->frame.data, *sos = headers->scan.data;
    if (components == 3 && sos[4] != sos[6])
        return false;
    for (int c = 0; c < 3; c++) {
        const int component = MIN(c, components - 1);
        const uint8_t quantiser = sof[8 + 3 * component], huffman = sos[2 + 2 * component];
        if (quantiser > 3 || !headers->quantisers[quantiser] || (huffman & ~0x33))
            return false;
        for (int k = 0; k < 64; k++)
            tables->quantisers[c][k] = headers->quantisers[quantiser][k];
        if (c < 2 &&
            (!build_huffman(&tables->huffman[c][0], headers->huffman[0][huffman >> 4], 15) ||
             !build_huffman(&tables->huffman[c][1], headers->huffman[1][huffman & 3], 255)))
            return false;
    }
    return true;
}

/* Room for pieces. Each restart interval needs one, so a file whose intervals average under 16
 * bytes runs out, and goes to the host. */
static size_t piece_capacity(size_t file_size)
{
    return file_size / 16 + 2;
}

/* Appends coded data to `data`, dropping the zero that is stuffed after each 0xff. Stops after the
 * next marker and returns it, or returns -1 at the end of the file. */
static int unstuff(uint8_t *data, size_t *size, struct bytes *rest)
{
    for (;;) {
        const uint8_t *mark = memchr(rest->data, 0xff, rest->size);
        if (!mark || mark == rest->data + rest->size - 1)
            return -1;
        const size_t plain = (size_t)(mark - rest->data);
        memcpy(data + *size, rest->data, plain + 1);
        *size += plain + (mark[1] == 0);
        *rest = (struct bytes){mark + 2, rest->size - plain - 2};
        if (mark[1] != 0)
            return mark[1];
    }
}

static bool cut_into_pieces(struct jpeg_scan *scan, struct bytes rest, size_t capacity)
{
    uint8_t *data = scan->block + scan->data_offset;
    struct jpeg_piece *pieces = (struct jpeg_piece *)(scan->block + scan->pieces_offset);
    const uint32_t intervals =
        (uint32_t)div_up(scan->frame.total_blocks, scan->frame.interval_blocks);
    size_t size = 0;
    uint32_t count = 0;
    for (uint32_t interval = 0; interval < intervals; interval++) {
        size_t start = size;
        const int expected =
            interval + 1 == intervals ? MARKER_EOI : MARKER_RST0 + (int)(interval % 8);
        if (unstuff(data, &size, &rest) != expected || size == start ||
            count + div_up(size - start, JPEG_PIECE_BYTES) >= capacity)
            return false;
        for (const uint32_t leader = count; start < size; start += JPEG_PIECE_BYTES)
            pieces[count++] = (struct jpeg_piece){(uint32_t)start, interval, leader};
    }
    memset(data + size, 0, JPEG_DATA_PADDING);
    pieces[count] = (struct jpeg_piece){(uint32_t)size, intervals, count};
    scan->frame.piece_count = count;
    scan->size = scan->pieces_offset + (count + 1) * sizeof *pieces;
    return true;
}

static struct jpeg_scan empty_scan(size_t file_size)
{
    struct jpeg_scan scan = {.data_offset = round_up(sizeof(struct jpeg_tables), 16)};
    scan.pieces_offset = scan.data_offset + round_up(file_size + JPEG_DATA_PADDING, 16);
    return scan;
}

size_t jpeg_scan_bytes(size_t file_size)
{
    return empty_scan(file_size).pieces_offset +
           piece_capacity(file_size) * sizeof(struct jpeg_piece);
}

bool jpeg_scan_read(struct jpeg_scan *scan, struct bytes file, struct shape shape)
{
    *scan = empty_scan(file.size);
    struct headers headers = {0};
    if (file.size > MAX_FILE_BYTES || !read_headers(&headers, file) ||
        !read_frame(&scan->frame, &headers, shape))
        return false;

    const uint8_t *coded = headers.scan.data + headers.scan.size;
    const struct bytes rest = {coded, (size_t)(file.data + file.size - coded)};
    scan->block = memory_alloc(jpeg_scan_bytes(file.size));
    if (scan->block && build_tables((struct jpeg_tables *)scan->block, &headers, shape.channels) &&
        cut_into_pieces(scan, rest, piece_capacity(file.size)))
        return true;
    jpeg_scan_free(scan);
    return false;
}

void jpeg_scan_free(struct jpeg_scan *scan)
{
    memory_free(scan->block);
    scan->block = NULL;
}
