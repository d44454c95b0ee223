/* The names in comments are those of the AV1 specification, sections 5.3, 5.5 and 5.9. */
#include "codec/helper/program/avif/lossless.h"

#include "codec/helper/program/task.h"

struct bits {
    struct bytes bytes;
    size_t position;
};

/* Bits past the end are zeros. */
static unsigned take_bits(struct bits *bits, unsigned count)
{
    unsigned value = 0;
    for (; count > 0; count--, bits->position++) {
        const size_t at = bits->position / 8;
        const unsigned byte = at < bits->bytes.size ? bits->bytes.data[at] : 0;
        value = value << 1 | (byte >> (7 - bits->position % 8) & 1);
    }
    return value;
}

/* The body of the first OBU of this type; empty if there is none. */
static struct bits find_obu(struct bytes stream, unsigned type)
{
    enum { HAS_SIZE = 2, HAS_EXTENSION = 4, MORE_DIGITS = 0x80 };
    while (stream.size > 0) {
        const uint64_t header = take_number(&stream, 1);
        bytes_take(&stream, header & HAS_EXTENSION ? 1 : 0);
        uint64_t size = header & HAS_SIZE ? 0 : stream.size;
        for (unsigned shift = 0; header & HAS_SIZE && shift < 56; shift += 7) {
            const uint64_t digit = take_number(&stream, 1);
            size |= (digit & (MORE_DIGITS - 1)) << shift;
            if (digit < MORE_DIGITS)
                break;
        }
        const struct bytes body = bytes_take(&stream, size);
        if (header >> 3 == type)
            return (struct bits){.bytes = body};
    }
    return (struct bits){0};
}

/* tile_log2(): how often `size` must be doubled to reach `target`. */
static unsigned doublings(size_t size, size_t target)
{
    unsigned count = 0;
    while (size << count < target)
        count++;
    return count;
}

/* The log2 of the number of tiles along one axis: each set bit adds 1 to the least. */
static unsigned take_tiles_log2(struct bits *frame, unsigned least, size_t superblocks)
{
    while (least < doublings(1, MIN(superblocks, 64)) && take_bits(frame, 1))
        least++;
    return least;
}

/* tile_info(). False unless the tiles are evenly spaced. */
static bool skip_tile_info(struct bits *frame, size_t width, size_t height, size_t superblock)
{
    const size_t across = div_up(width, superblock), down = div_up(height, superblock);
    if (!take_bits(frame, 1))
        return false;
    /* A tile is at most 4096 pixels wide, and has at most 4096 x 2304. */
    const unsigned columns = take_tiles_log2(frame, doublings(4096 / superblock, across), across);
    const unsigned least = doublings(4096 / superblock * (2304 / superblock), across * down);
    const unsigned rows = take_tiles_log2(frame, MAX(least, columns) - columns, down);
    if (columns + rows > 0)
        frame->position += columns + rows + 2; /* context_update_tile_id, tile_size_bytes */
    return true;
}

int av1_quantizer(struct bytes stream)
{
    enum { SEQUENCE_HEADER = 1, FRAME = 6 };
    struct bits sequence = find_obu(stream, SEQUENCE_HEADER), frame = find_obu(stream, FRAME);
    sequence.position += 4;       /* seq_profile, still_picture */
    if (!take_bits(&sequence, 1)) /* reduced_still_picture_header */
        return -1;
    sequence.position += 5; /* seq_level_idx */
    const unsigned width_bits = take_bits(&sequence, 4) + 1;
    const unsigned height_bits = take_bits(&sequence, 4) + 1;
    const size_t width = take_bits(&sequence, width_bits) + 1;
    const size_t height = take_bits(&sequence, height_bits) + 1;
    const size_t superblock = take_bits(&sequence, 1) ? 128 : 64;
    sequence.position += 2; /* enable_filter_intra, enable_intra_edge_filter */

    frame.position += 1; /* disable_cdf_update */
    const unsigned screen_content = take_bits(&frame, 1);
    frame.position += screen_content;                    /* force_integer_mv */
    if (take_bits(&sequence, 1) && take_bits(&frame, 1)) /* enable_superres, use_superres */
        return -1;
    if (take_bits(&frame, 1)) /* render_and_frame_size_different */
        frame.position += 32;
    frame.position += screen_content; /* allow_intrabc */
    if (!skip_tile_info(&frame, width, height, superblock))
        return -1;
    const int quantizer = (int)take_bits(&frame, 8); /* base_q_idx */
    return frame.position <= 8 * frame.bytes.size ? quantizer : -1;
}
