/* Reads the bits of an HEVC NAL unit. A flaw does not stop the reading: it sets `failed`, and the
 * number at fault reads as 0. So a parser checks once, at its end. */
#pragma once

#include "codec/parse.h"

struct bits {
    struct bytes rest;
    uint8_t byte;
    unsigned unread; /* Bits of `byte`. */
    unsigned zeros;  /* How many zero bytes came last. */
    bool failed;
};

static inline void bits_require(struct bits *bits, bool condition)
{
    bits->failed |= !condition;
}

static inline void bits_load_byte(struct bits *bits)
{
    const struct bytes next = bytes_take(&bits->rest, 1);
    bits_require(bits, next.size == 1);
    bits->byte = next.size ? next.data[0] : 0;
    bits->unread = 8;
}

static inline bool bits_flag(struct bits *bits)
{
    if (bits->unread == 0) {
        bits_load_byte(bits);
        /* This 3 is only there so that no start code appears. */
        if (bits->zeros >= 2 && bits->byte == 3) {
            bits->zeros = 0;
            bits_load_byte(bits);
        }
        bits->zeros = bits->byte ? 0 : bits->zeros + 1;
    }
    return bits->byte >> --bits->unread & 1;
}

static inline void bits_skip(struct bits *bits, int count)
{
    while (count-- > 0)
        bits_flag(bits);
}

/* Of up to 31 bits. */
static inline int bits_number(struct bits *bits, int count)
{
    int number = 0;
    while (count-- > 0)
        number = number << 1 | bits_flag(bits);
    return number;
}

/* An exponential Golomb code: the standard's ue(v). */
static inline int bits_unsigned(struct bits *bits, int most)
{
    enum { MOST_ZEROS = 20 };
    int zeros = 0;
    while (zeros <= MOST_ZEROS && !bits_flag(bits))
        zeros++;
    const int number = (1 << zeros) - 1 + bits_number(bits, zeros);
    bits_require(bits, zeros <= MOST_ZEROS && number <= most);
    return bits->failed ? 0 : number;
}

/* The standard's se(v), from -most to most. */
static inline int bits_signed(struct bits *bits, int most)
{
    const int code = bits_unsigned(bits, 2 * most);
    return code % 2 ? (code + 1) / 2 : -code / 2;
}

/* A header ends with a one, and then zeros up to a whole byte. */
static inline void bits_end_header(struct bits *bits)
{
    bits_require(bits, bits_flag(bits));
    bits_require(bits, bits_number(bits, (int)bits->unread) == 0);
}
