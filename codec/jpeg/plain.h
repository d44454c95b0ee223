/* The headers of a plain JPEG, which is the kind that the device decodes. Any thread.
 *
 * Plain means 8 bits, Huffman coded, ended by EOI, and grey or YCbCr at 4:4:4, 4:2:2, 4:4:0 or
 * 4:2:0. Nothing here judges a file: one that is not plain, for whatever reason, goes to
 * reader_read(). So does one in which a fault or data left over is found later. That is why a file
 * gets the same answer on both back ends.
 *
 * An MCU (minimum coded unit) is all components' 8x8 blocks for one patch of pixels. */
#pragma once

#include "codec/jpeg/layout.h"
#include "core/image.h"

C_API_BEGIN

enum {
    JPEG_MAX_BLOCK_BYTES = 256, /* 64 codes, of up to 31 bits with their values. */
    /* Zeros after coded data, so that a reader may finish any block and still run ahead. */
    JPEG_DATA_PADDING = JPEG_MAX_BLOCK_BYTES + 32,
};

struct jpeg_frame {
    struct shape shape;
    int luma_columns, luma_rows; /* Luma blocks in an MCU: 1 or 2 each way. */
    int mcu_columns, mcu_rows;
    uint32_t mcu_blocks, total_blocks;
};

/* A grey picture's MCU is one block, whatever the sampling. */
struct jpeg_frame jpeg_frame_of(struct shape shape, int luma_columns, int luma_rows);

/* How many samples of a component the picture has. Its MCUs may hold more. */
SHARED_INLINE struct shape jpeg_component_shape(const struct jpeg_frame *frame, int component)
{
    struct shape shape = frame->shape;
    shape.width = (int)div_up((size_t)shape.width, component ? (size_t)frame->luma_columns : 1);
    shape.height = (int)div_up((size_t)shape.height, component ? (size_t)frame->luma_rows : 1);
    shape.channels = 1;
    return shape;
}

/* Where a component's block comes in the order of MCUs. */
SHARED_INLINE uint32_t jpeg_block_number(const struct jpeg_frame *frame, uint32_t component,
                                         uint32_t x, uint32_t y)
{
    const uint32_t columns = (uint32_t)frame->mcu_columns;
    if (component > 0)
        return (y * columns + x + 1) * frame->mcu_blocks - 3 + component;
    const uint32_t wide = frame->luma_columns == 2, tall = frame->luma_rows == 2;
    const uint32_t mcu = (y >> tall) * columns + (x >> wide);
    return mcu * frame->mcu_blocks + ((y & tall) << wide) + (x & wide);
}

/* For each component, in zigzag order. */
struct jpeg_quantisers {
    uint16_t steps[3][64];
};

/* Views of the segments up to a scan's coded data. A table's view starts after its number. */
struct jpeg_headers {
    bool progressive;
    struct bytes frame, scan;
    const uint8_t *quantisers[4], *huffman[2][4]; /* [DC or AC][number] */
    uint32_t restart_interval;                    /* In MCUs; 0 for none. */
    struct bytes rest;                            /* What follows the scan's header. */
};

/* Reads up to the first scan. `shape` is what reader_open() found. False if not plain. */
bool jpeg_read_plain_headers(struct jpeg_headers *headers, struct jpeg_frame *frame,
                             struct bytes file, struct shape shape);

/* Reads on from the marker at the start of headers->rest, up to the next scan. */
bool jpeg_read_next_headers(struct jpeg_headers *headers);

bool jpeg_read_quantisers(struct jpeg_quantisers *quantisers, const struct jpeg_headers *headers);

/* False if a table is missing. */
bool jpeg_read_layout(struct jpeg_layout *layout, const struct jpeg_headers *headers,
                      const struct jpeg_frame *frame);

/* Appends coded data to `data`, dropping the zero that is stuffed after each 0xff. Stops after the
 * next marker and returns it, or returns -1 at the end of the file. It may write one byte more. */
int jpeg_unstuff(uint8_t *data, size_t *size, struct bytes *rest);

C_API_END
