/* A PNG file's filtered rows, out of its IDAT chunks.
 *
 * libdeflate is over twice as fast as zlib, but inflates all or nothing and cannot be stopped. So
 * it takes the streams that it finishes in a fraction of a second, and zlib takes the others a few
 * rows at a time. An inflater belongs to one thread, and borrows the file until it is closed. */
#pragma once

#include <zlib.h>

#include "codec/png/chunks.h"

struct png_inflater {
    const struct png_file *png;
    struct work *work;
    uint8_t *buffer;
    size_t taken;   /* Of a buffer that holds the whole stream. */
    bool streaming; /* The rest is for zlib. */
    z_stream zlib;
    struct bytes idat, rest; /* What zlib has not been given: of one chunk, and after it. */
    size_t idats_left;
    bool ran_out; /* zlib wants more input, and there is none. */
};

/* How much there is to inflate, and the most that one png_inflater_take() will ask for. */
struct png_stream_size {
    size_t total, piece;
};

/* The most that an inflater allocates, its library included. */
size_t png_inflater_bytes(const struct png_file *png, struct png_stream_size size);

/* `spare` is shape_bytes(png->shape) of memory in which this call may join the IDAT chunks. It is
 * not used afterwards, so the image itself will do. Close the inflater whatever the result. */
bool png_inflater_open(struct png_inflater *inflater, const struct png_file *png,
                       struct png_stream_size size, uint8_t *spare, struct work *work,
                       struct error *error);

/* The next `size` bytes, valid until the next call; NULL on failure. PNG_UNFILTER_OVERRUN more are
 * readable. */
const uint8_t *png_inflater_take(struct png_inflater *inflater, size_t size, struct error *error);

/* After the last row: checks the stream's end and its checksum, if the file has them. */
bool png_inflater_finish(struct png_inflater *inflater, struct error *error);

void png_inflater_close(struct png_inflater *inflater);
