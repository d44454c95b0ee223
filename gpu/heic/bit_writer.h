/* Writes the bits of an HEVC NAL unit, for slice.c and blank.c. */
#pragma once

#include "core/base.h"

/* Starts zeroed but for `next`. The caller sees to it that there is room. */
struct bit_writer {
    uint8_t *next;
    unsigned byte, filled; /* The bits that are not yet a whole byte, and how many. */
    unsigned zeros;        /* How many zero bytes came last. */
};

static inline void put_bit(struct bit_writer *out, bool bit)
{
    out->byte = out->byte << 1 | bit;
    if (++out->filled < 8)
        return;
    if (out->zeros == 2 && out->byte <= 3) {
        *out->next++ = 3; /* So that no start code appears. Decoders drop it. */
        out->zeros = 0;
    }
    *out->next++ = (uint8_t)out->byte;
    out->zeros = out->byte ? 0 : out->zeros + 1;
    out->byte = out->filled = 0;
}

static inline void put_number(struct bit_writer *out, unsigned number, int count)
{
    while (count-- > 0)
        put_bit(out, number >> count & 1);
}

/* An exponential Golomb code: the standard's ue(v). */
static inline void put_unsigned(struct bit_writer *out, unsigned number)
{
    const int zeros = 31 - __builtin_clz(number + 1);
    put_number(out, 0, zeros);
    put_number(out, number + 1, zeros + 1);
}

/* The standard's se(v). */
static inline void put_signed(struct bit_writer *out, int number)
{
    put_unsigned(out, (unsigned)(number > 0 ? 2 * number - 1 : -2 * number));
}

/* A one, and then zeros up to a whole byte. */
static inline void put_end(struct bit_writer *out)
{
    put_bit(out, 1);
    while (out->filled > 0)
        put_bit(out, 0);
}
