/* The one kind of deflate block (RFC 1951) that `fast` PNGs use, for the host and the device (see
 * codec/team.h): its own Huffman code, literals, and runs, which are matches one byte back.
 *
 * An encoder turns bytes into tokens, counts them, has deflate_plan_block() make their codes, and
 * then writes the header, each token's code and `end`. An empty stored block follows, so that the
 * next block starts on a byte. No block is marked final. */
#pragma once

#include "codec/huffman.h"

enum {
    DEFLATE_MIN_RUN = 3,
    DEFLATE_MAX_RUN = 258,
    /* Tokens below this are literals; from it on they are runs of 3, 4, ... 258 bytes. */
    DEFLATE_FIRST_RUN_TOKEN = 256,
    DEFLATE_TOKENS = 512,
    DEFLATE_MAX_TOKEN_BITS = HUFFMAN_MAX_LENGTH + 5 + 1, /* Length, its extra bits, distance. */

    DEFLATE_END_SYMBOL = 256,
    DEFLATE_SYMBOLS = 286,
    DEFLATE_DISTANCES = 2, /* Only the first is used, but some decoders refuse a lone codeword. */
    DEFLATE_HEADER_SYMBOLS = 19,
    DEFLATE_HEADER_MAX_LENGTH = 7,
    DEFLATE_FIXED_HEADER_BITS = 17 + 3 * DEFLATE_HEADER_SYMBOLS,
    DEFLATE_MAX_HEADER_BITS = DEFLATE_FIXED_HEADER_BITS +
                              DEFLATE_HEADER_MAX_LENGTH * (DEFLATE_SYMBOLS + DEFLATE_DISTANCES),
    DEFLATE_HEADER_WORDS = DEFLATE_MAX_HEADER_BITS / 32 + 2,
};

/* The empty stored block: three zero bits, zeros up to a byte's end, then these four bytes. */
enum { DEFLATE_STORED_HEADER_BITS = 3, DEFLATE_STORED_LENGTH_BYTES = 4 };
#define DEFLATE_STORED_LENGTH 0xffff0000U

/* Bits to send, the first lowest. */
struct deflate_bits {
    uint32_t value, count;
};

struct deflate_block {
    struct deflate_bits tokens[DEFLATE_TOKENS], end;
    uint32_t header[DEFLATE_HEADER_WORDS], header_bits; /* Zeros follow the last bit. */
};

struct deflate_scratch {
    struct huffman_scratch huffman;
    struct huffman_code code, header_code;
    uint32_t counts[DEFLATE_SYMBOLS], header_counts[DEFLATE_HEADER_SYMBOLS];
    uint8_t lengths[DEFLATE_SYMBOLS + DEFLATE_DISTANCES];    /* As the header lists them. */
    uint8_t entry_bits[DEFLATE_SYMBOLS + DEFLATE_DISTANCES]; /* What each takes there. */
    uint16_t entry_values[DEFLATE_SYMBOLS + DEFLATE_DISTANCES];
};

/* The size of a block and the stored block after it, from the bits up to and including `end`. */
SHARED_INLINE size_t deflate_block_bytes(size_t bits)
{
    return div_up(bits + DEFLATE_STORED_HEADER_BITS, 8) + DEFLATE_STORED_LENGTH_BYTES;
}

/* The most that a block of `bytes` bytes takes. Its code is optimal, so no worse than this one:
 * 8 bits for 254 literals; 9 for the two rarest, for the end, and for a prefix that 5 more bits
 * make into any length symbol. There a run costs at most 9 + 5 + 5 + 1 bits, less than its three
 * or more bytes, and at most 2 literals in 256 cost a ninth bit. */
SHARED_INLINE size_t deflate_block_bound(size_t bytes)
{
    return deflate_block_bytes(DEFLATE_MAX_HEADER_BITS + 8 * bytes + bytes / 128 + 9);
}

SHARED_INLINE int deflate_run_token(int length)
{
    return DEFLATE_FIRST_RUN_TOKEN + length - DEFLATE_MIN_RUN;
}

/* A token's symbol, and what follows that symbol's codeword. */
TEAM_INLINE int deflate_symbol(int token, struct deflate_bits *suffix)
{
    suffix->value = suffix->count = 0;
    if (token < DEFLATE_FIRST_RUN_TOKEN)
        return token;
    suffix->count = 1; /* The distance's codeword, 0. */
    if (token == deflate_run_token(DEFLATE_MAX_RUN))
        return DEFLATE_SYMBOLS - 1;
    const int excess = token - DEFLATE_FIRST_RUN_TOKEN;
    int extra_bits = 0;
    while (excess >> extra_bits >= 8)
        extra_bits++;
    suffix->value = (uint32_t)excess & ((1U << extra_bits) - 1);
    suffix->count += (uint32_t)extra_bits;
    return DEFLATE_END_SYMBOL + 1 + 4 * extra_bits + (excess >> extra_bits);
}

TEAM_INLINE struct deflate_bits deflate_spell(const struct huffman_code *code, int symbol,
                                              struct deflate_bits suffix)
{
    const uint32_t length = code->lengths[symbol];
    const struct deflate_bits bits = {code->words[symbol] | suffix.value << length,
                                      length + suffix.count};
    return bits;
}

/* Sets bits in words that start as zeros. The word after the last bit's must exist. */
TEAM_INLINE void deflate_put(uint32_t *words, uint32_t position, uint32_t value)
{
    const uint64_t shifted = (uint64_t)value << position % 32;
    TEAM_OR(&words[position / 32], (uint32_t)shifted);
    TEAM_OR(&words[position / 32 + 1], (uint32_t)(shifted >> 32));
}

/* The header symbol that stands for lengths[index], or -1 if an earlier one covers it. Zeros go in
 * stretches, which break at multiples of the longest so that each index can decide alone. */
TEAM_INLINE int deflate_header_symbol(const uint8_t *lengths, int index,
                                      struct deflate_bits *suffix)
{
    enum { FEW_ZEROS = 17, FEW = 3, MANY_ZEROS = 18, MANY = 11, MOST = 138 };
    suffix->value = suffix->count = 0;
    if (lengths[index])
        return lengths[index];
    /* The list ends with the distances' lengths, which are not zero. */
    const int floor = index / MOST * MOST;
    if (index > floor && !lengths[index - 1]) {
        const bool zero_before = index - 1 > floor && !lengths[index - 2];
        const bool zero_after = index + 1 < floor + MOST && !lengths[index + 1];
        return zero_before || zero_after ? -1 : 0;
    }
    int zeros = 1;
    while (index + zeros < floor + MOST && !lengths[index + zeros])
        zeros++;
    if (zeros < FEW)
        return 0;
    suffix->value = (uint32_t)(zeros - (zeros < MANY ? FEW : MANY));
    suffix->count = zeros < MANY ? 3 : 7;
    return zeros < MANY ? FEW_ZEROS : MANY_ZEROS;
}

/* All but the list of lengths. */
TEAM_INLINE void deflate_write_fixed_header(uint32_t *header, const struct huffman_code *code)
{
    enum { DYNAMIC_BLOCK = 2 };
    /* Each header symbol's place in the order 16, 17, 18, 0, 8, 7, 9, 6, 10, 5, ... 1, 15. */
    for (int s = TEAM_RANK; s < DEFLATE_HEADER_SYMBOLS; s += TEAM_SIZE) {
        const int place = s >= 16 ? s - 16 : s == 0 ? 3 : s >= 8 ? 2 * s - 12 : 19 - 2 * s;
        deflate_put(header, 17 + 3 * (uint32_t)place, code->lengths[s]);
    }
    if (TEAM_RANK == 0)
        deflate_put(header, 0,
                    DYNAMIC_BLOCK << 1 | (DEFLATE_SYMBOLS - 257) << 3 |
                        (DEFLATE_DISTANCES - 1) << 8 | (DEFLATE_HEADER_SYMBOLS - 4) << 13);
}

TEAM_INLINE void deflate_write_header(struct deflate_block *block, struct deflate_scratch *scratch)
{
    enum { ENTRIES = DEFLATE_SYMBOLS + DEFLATE_DISTANCES };
    struct deflate_bits suffix;
    for (int i = TEAM_RANK; i < ENTRIES; i += TEAM_SIZE)
        scratch->lengths[i] = i < DEFLATE_SYMBOLS ? scratch->code.lengths[i] : 1;
    for (int i = TEAM_RANK; i < DEFLATE_HEADER_SYMBOLS; i += TEAM_SIZE)
        scratch->header_counts[i] = 0;
    for (int i = TEAM_RANK; i < DEFLATE_HEADER_WORDS; i += TEAM_SIZE)
        block->header[i] = 0;
    TEAM_SYNC();

    /* Two symbols at least occur: 1, for the distances, and another, since the rest cannot all
     * be 1. */
    for (int i = TEAM_RANK; i < ENTRIES; i += TEAM_SIZE) {
        const int symbol = deflate_header_symbol(scratch->lengths, i, &suffix);
        if (symbol >= 0)
            TEAM_ADD(&scratch->header_counts[symbol], 1U);
    }
    TEAM_SYNC();
    huffman_build(&scratch->header_code, scratch->header_counts, DEFLATE_HEADER_SYMBOLS,
                  DEFLATE_HEADER_MAX_LENGTH, &scratch->huffman);
    deflate_write_fixed_header(block->header, &scratch->header_code);

    for (int i = TEAM_RANK; i < ENTRIES; i += TEAM_SIZE) {
        const int symbol = deflate_header_symbol(scratch->lengths, i, &suffix);
        const struct deflate_bits entry =
            deflate_spell(&scratch->header_code, MAX(symbol, 0), suffix);
        scratch->entry_values[i] = (uint16_t)entry.value;
        scratch->entry_bits[i] = symbol < 0 ? 0 : (uint8_t)entry.count;
    }
    TEAM_SYNC();
    for (int i = TEAM_RANK; i < ENTRIES; i += TEAM_SIZE) {
        if (!scratch->entry_bits[i])
            continue;
        uint16_t position = DEFLATE_FIXED_HEADER_BITS;
        for (int earlier = 0; earlier < i; earlier++)
            position += scratch->entry_bits[earlier];
        deflate_put(block->header, position, scratch->entry_values[i]);
        if (i == ENTRIES - 1)
            block->header_bits = position + scratch->entry_bits[i];
    }
}

/* `counts` has DEFLATE_TOKENS entries, whose sum is from 1 to 2^22 - 1. A token that was not
 * counted gets a meaningless code. */
TEAM_INLINE void deflate_plan_block(struct deflate_block *block, const uint32_t *counts,
                                    struct deflate_scratch *scratch)
{
    struct deflate_bits suffix;
    for (int s = TEAM_RANK; s < DEFLATE_SYMBOLS; s += TEAM_SIZE)
        scratch->counts[s] = s == DEFLATE_END_SYMBOL;
    TEAM_SYNC();
    for (int token = TEAM_RANK; token < DEFLATE_TOKENS; token += TEAM_SIZE)
        if (counts[token])
            TEAM_ADD(&scratch->counts[deflate_symbol(token, &suffix)], counts[token]);
    TEAM_SYNC();
    huffman_build(&scratch->code, scratch->counts, DEFLATE_SYMBOLS, HUFFMAN_MAX_LENGTH,
                  &scratch->huffman);

    for (int token = TEAM_RANK; token < DEFLATE_TOKENS; token += TEAM_SIZE) {
        const int symbol = deflate_symbol(token, &suffix);
        block->tokens[token] = deflate_spell(&scratch->code, symbol, suffix);
    }
    if (TEAM_RANK == 0) {
        block->end.value = scratch->code.words[DEFLATE_END_SYMBOL];
        block->end.count = scratch->code.lengths[DEFLATE_END_SYMBOL];
    }
    deflate_write_header(block, scratch);
    TEAM_SYNC();
}
