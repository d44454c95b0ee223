/* Reads Huffman codes from data that has no stuffed bytes, and may be read 8 bytes past its end. */
#pragma once

#include "codec/byte_order.h"
#include "codec/jpeg/codes.h"

/* From zigzag order to row order. Indices past the block map to 0, which is harmless because the DC
 * coefficient is stored last. */
static const uint8_t jpeg_places[64 + 16 + JPEG_END_OF_BLOCK] = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

/* At least 57 bits of data from `bit` on, at the top of the result. */
static inline uint64_t bits_at(const uint8_t *data, uint32_t bit)
{
    return load_be64(data + bit / 8) << bit % 8;
}

struct cursor {
    const uint8_t *data;
    uint32_t bit;
    uint64_t next; /* Its top 16 bits are the next 16 of the data, enough for any code. */
};

static inline struct cursor cursor_at(const uint8_t *data, uint32_t bit)
{
    return (struct cursor){data, bit, bits_at(data, bit)};
}

static inline uint32_t code_at(const struct cursor *at, const struct jpeg_codes *codes)
{
    return jpeg_look_up(codes, (uint32_t)(at->next >> 32));
}

/* Loads from the old position, so that the load need not wait for `bits` to be looked up. */
static inline void skip(struct cursor *at, uint32_t bits)
{
    const uint64_t loaded = bits_at(at->data, at->bit);
    at->bit += bits;
    at->next = __builtin_expect(bits <= 57 - 16, 1) ? loaded << bits : bits_at(at->data, at->bit);
}

/* A code and all the bits of its value. */
static inline uint32_t whole_code_bits(const struct cursor *at)
{
    return (uint32_t)(bits_at(at->data, at->bit) >> 32);
}
