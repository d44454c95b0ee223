#include "codec/jpeg/plain.h"

#include <string.h>

#include "codec/jpeg/jpeg.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg/zigzag.h"
#include "codec/parse.h"

/* Bit positions must fit in 31 bits. */
#define MAX_FILE_BYTES (255 * MIB)

static bool note_quantisers(struct jpeg_headers *headers, struct bytes segment)
{
    for (size_t at = 0; at < segment.size; at += 65) {
        if (segment.size - at < 65 || segment.data[at] > 3) /* 16-bit tables also fail this. */
            return false;
        headers->quantisers[segment.data[at]] = segment.data + at + 1;
    }
    return true;
}

static bool note_huffman_tables(struct jpeg_headers *headers, struct bytes segment)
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

static bool note_segment(struct jpeg_headers *headers, int marker, struct bytes segment)
{
    switch (marker) {
    case MARKER_SOF0:
    case MARKER_SOF1:
    case MARKER_SOF2:
        if (headers->frame.data)
            return false;
        headers->frame = segment;
        headers->progressive = marker == MARKER_SOF2;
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
bool jpeg_read_next_headers(struct jpeg_headers *headers)
{
    for (int marker = 0; marker != MARKER_SOS;) {
        const struct bytes rest = headers->rest;
        if (rest.size < 4 || rest.data[0] != 0xff)
            return false;
        marker = rest.data[1];
        const size_t length = load_be16(rest.data + 2);
        if (length < 2 || length > rest.size - 2 ||
            !note_segment(headers, marker, (struct bytes){rest.data + 4, length - 2}))
            return false;
        headers->rest = bytes_from(rest, 2 + length);
    }
    return true;
}

struct jpeg_frame jpeg_frame_of(struct shape shape, int luma_columns, int luma_rows)
{
    struct jpeg_frame frame = {.shape = shape,
                               .luma_columns = shape.channels == 1 ? 1 : luma_columns,
                               .luma_rows = shape.channels == 1 ? 1 : luma_rows};
    frame.mcu_columns = (int)div_up((size_t)shape.width, 8 * (size_t)frame.luma_columns);
    frame.mcu_rows = (int)div_up((size_t)shape.height, 8 * (size_t)frame.luma_rows);
    frame.mcu_blocks = (uint32_t)(frame.luma_columns * frame.luma_rows + shape.channels - 1);
    frame.total_blocks = (uint32_t)(frame.mcu_columns * frame.mcu_rows) * frame.mcu_blocks;
    return frame;
}

static bool read_frame(struct jpeg_frame *frame, const struct jpeg_headers *headers,
                       struct shape shape)
{
    const uint8_t *sof = headers->frame.data;
    const int count = shape.channels;
    if ((count != 1 && count != 3) || headers->frame.size != 6 + 3 * (size_t)count)
        return false;
    if (sof[0] != 8 || load_be16(sof + 1) != shape.height || load_be16(sof + 3) != shape.width ||
        sof[5] != count)
        return false;
    /* libjpeg stops smoothing chroma in narrower images, and refuses longer sides. */
    if (shape.width < 5 || MAX(shape.width, shape.height) > JPEG_MAX_SIDE)
        return false;
    /* Components are numbered from 0 or 1; other names, such as R, G and B, may not be YCbCr. */
    for (int c = 0; c < count; c++)
        if (sof[6] > 1 || sof[6 + 3 * c] != sof[6] + c || (c > 0 && sof[7 + 3 * c] != 0x11))
            return false;
    const int columns = sof[7] >> 4, rows = sof[7] & 15;
    if (columns < 1 || columns > 2 || rows < 1 || rows > 2)
        return false;
    *frame = jpeg_frame_of(shape, columns, rows);
    return true;
}

bool jpeg_read_plain_headers(struct jpeg_headers *headers, struct jpeg_frame *frame,
                             struct bytes file, struct shape shape)
{
    if (file.size > MAX_FILE_BYTES || !HAS_AT(file, 0, "\xff\xd8"))
        return false;
    *headers = (struct jpeg_headers){.rest = bytes_from(file, 2)};
    return jpeg_read_next_headers(headers) && read_frame(frame, headers, shape);
}

bool jpeg_read_quantisers(struct jpeg_quantisers *quantisers, const struct jpeg_headers *headers)
{
    const uint8_t *sof = headers->frame.data;
    for (int c = 0; c < sof[5]; c++) {
        const uint8_t number = sof[8 + 3 * c];
        if (number > 3 || !headers->quantisers[number])
            return false;
        for (int k = 0; k < 64; k++)
            quantisers->steps[c][k] = headers->quantisers[number][k];
    }
    return true;
}

bool jpeg_read_layout(struct jpeg_layout *layout, const struct jpeg_headers *headers,
                      const struct jpeg_frame *frame)
{
    struct jpeg_quantisers quantisers = {0};
    if (!jpeg_read_quantisers(&quantisers, headers))
        return false;
    layout->is_rgb = false;
    for (int c = 0; c < 3; c++) {
        struct jpeg_component_layout *component = &layout->components[c];
        const uint16_t *steps = quantisers.steps[MIN(c, frame->shape.channels - 1)];
        component->columns = c == 0 ? frame->luma_columns : 1;
        component->rows = c == 0 ? frame->luma_rows : 1;
        for (int i = 0; i < 64; i++)
            component->quantisers[i] = steps[zigzag_index(i / 8, i % 8)];
    }
    return true;
}

int jpeg_unstuff(uint8_t *data, size_t *size, struct bytes *rest)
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
