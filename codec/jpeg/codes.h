/* JPEG's Huffman codes, in the form in which the host and the device both look them up. */
#pragma once

#include "core/base.h"

C_API_BEGIN

/* A code stands for a run of zero coefficients and the size of the value that ends it, and the
 * value's bits follow it. A look-up gives, in 16 bits, all that is needed to step over both:
 *
 *   length   of the code and the value together
 *   size     of the value
 *   advance  the coefficients that it covers; or one of these two, which both leave the block */
enum {
    JPEG_NO_SUCH_CODE = 64,
    /* In a progressive scan, this ends a run of blocks: 1 << size of them, plus the value. */
    JPEG_END_OF_BLOCK = 127,
};

SHARED_INLINE uint32_t jpeg_code(uint32_t length, uint32_t size, uint32_t advance)
{
    return length | size << 5 | advance << 9;
}

SHARED_INLINE uint32_t jpeg_code_length(uint32_t code)
{
    return code & 31;
}

SHARED_INLINE uint32_t jpeg_code_size(uint32_t code)
{
    return code >> 5 & 15;
}

SHARED_INLINE uint32_t jpeg_code_advance(uint32_t code)
{
    return code >> 9;
}

enum { JPEG_LOOKUP_BITS = 10 };

struct jpeg_codes {
    /* By the next JPEG_LOOKUP_BITS of data; 0 if the code is longer. */
    uint16_t lookup[1 << JPEG_LOOKUP_BITS];
    /* For longer codes. Taking the next 16 bits as a number, the code is of the first length for
     * which bits < limit[], and is in_order[offset[] + its own bits]. */
    int32_t limit[16 - JPEG_LOOKUP_BITS], offset[16 - JPEG_LOOKUP_BITS];
    uint16_t in_order[256];
};

enum jpeg_table_kind { JPEG_DC, JPEG_AC, JPEG_PROGRESSIVE_AC };

/* `table` is a DHT segment's 16 counts and their symbols. False if it is NULL or not valid. */
bool jpeg_build_codes(struct jpeg_codes *codes, const uint8_t *table, enum jpeg_table_kind kind);

/* The code at the top of `bits`. */
SHARED_INLINE uint32_t jpeg_look_up(const struct jpeg_codes *codes, uint32_t bits)
{
    const uint32_t code = codes->lookup[bits >> (32 - JPEG_LOOKUP_BITS)];
    if (__builtin_expect(code != 0, 1))
        return code;
    const int top = (int)(bits >> 16), lengths = 16 - JPEG_LOOKUP_BITS;
    int passed = 0;
    for (int i = 0; i < lengths; i++)
        passed += top >= codes->limit[i];
    if (passed == lengths)
        return jpeg_code(16, 0, JPEG_NO_SUCH_CODE);
    return codes->in_order[codes->offset[passed] + (top >> (lengths - 1 - passed))];
}

/* The bits that follow the code at the top of `bits`. */
SHARED_INLINE uint32_t jpeg_code_extra(uint32_t code, uint32_t bits)
{
    return bits >> (32 - jpeg_code_length(code)) & ((1U << jpeg_code_size(code)) - 1);
}

/* Those bits as a coefficient: it is negative if the first is 0. */
SHARED_INLINE int jpeg_code_value(uint32_t code, uint32_t bits)
{
    const int extra = (int)jpeg_code_extra(code, bits), ones = (1 << jpeg_code_size(code)) - 1;
    return extra - (2 * extra > ones ? 0 : ones);
}

C_API_END
