/* The host's share of a JPEG whose scan is coded elsewhere: all the other bytes, and the tables to
 * code with. They come from libjpeg, set up as jpeg_write() sets it up. Any thread. */
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/layout.h"

C_API_BEGIN

struct jpeg_symbol {
    uint16_t code;
    uint8_t length; /* In bits; 0 for a symbol that is never used. */
};

/* How one component is coded. */
struct jpeg_coding {
    uint8_t quantisers[64]; /* Row by row. */
    struct jpeg_symbol dc[16], ac[256];
};

struct jpeg_head {
    struct jpeg_coding components[3];
    uint8_t bytes[1024]; /* Every segment before the scan, except those of metadata. */
    size_t size, profile_offset;
};

/* True for 4:2:0; false for 4:4:4 and for grey. */
bool jpeg_subsamples_chroma(struct shape shape, int quality);

/* `kept` is the source's layout if the writer keeps its blocks, and must have 8-bit quantisers;
 * else NULL. False only if memory runs out. */
bool jpeg_make_head(struct jpeg_head *head, const struct writer *writer,
                    const struct jpeg_layout *kept);

/* Allocates writer->file and fills all of it but the scan, whose place it returns. NULL, with no
 * file, if memory runs out or the file would be larger than writer_bytes() allows for. */
uint8_t *jpeg_surround_scan(struct writer *writer, const struct jpeg_head *head, size_t scan_size);

C_API_END
