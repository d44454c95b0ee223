/* The one kind of deflate block (RFC 1951) that `fast` PNGs use, for the host and the device (see
 * codec/png/team.h): its own Huffman code, literals, and runs, which are matches one byte back.
 *
 * An encoder turns bytes into tokens, counts them, has deflate_plan_block() make their codes, and
 * then writes the header, each token's code and `end`. An empty stored block follows, so that the
 * next block starts on a byte. No block is marked final. */
#pragma once

#include "codec/png/deflate_header.h"

enum {
    DEFLATE_MIN_RUN = 3,
    DEFLATE_MAX_RUN = 258,
    /* Tokens below this are literals; from it on they are runs of 3, 4, ... 258 bytes. */
    DEFLATE_FIRST_RUN_TOKEN = 256,
    DEFLATE_TOKENS = 512,
    DEFLATE_MAX_TOKEN_BITS = HUFFMAN_MAX_LENGTH + 5 + 1, /* Length, its extra bits, distance. */
};

/* The empty stored block: three zero bits, zeros up to a byte's end, then these four bytes. */
enum { DEFLATE_STORED_HEADER_BITS = 3, DEFLATE_STORED_LENGTH_BYTES = 4 };
#define DEFLATE_STORED_LENGTH 0xffff0000U

struct deflate_block {
    struct deflate_bits tokens[DEFLATE_TOKENS], end;
    struct deflate_header header;
};

struct deflate_scratch {
    uint32_t counts[DEFLATE_SYMBOLS];
    struct huffman_code code;
    struct huffman_scratch huffman;
    struct deflate_header_scratch header;
};

/* The size of a block and the stored block after it, from the bits up to and including `end`. */
SHARED_INLINE size_t deflate_block_bytes(size_t bits)
{
    return div_up(bits + DEFLATE_STORED_HEADER_BITS, 8) + DEFLATE_STORED_LENGTH_BYTES;
}

/* The most that a block of `bytes` bytes takes. Its Huffman code is optimal, so it does no worse
 * than any code that we can describe. Take this one: 8 bits for 254 of the literals, and 9 bits for
 * the two rarest, for the end symbol, and for a prefix to all the run lengths.
 *
 * A run then costs 9 bits of prefix, 5 to pick its symbol, at most 5 extra and 1 for its distance.
 * That is less than 8 for each of its three or more bytes. The two rarest literals are at most 1
 * byte in 128, and cost one more bit each. */
SHARED_INLINE size_t deflate_block_bound(size_t bytes)
{
    return deflate_block_bytes(DEFLATE_MAX_HEADER_BITS + 8 * bytes + bytes / 128 + 9);
}

SHARED_INLINE int deflate_run_token(int length)
{
    return DEFLATE_FIRST_RUN_TOKEN + length - DEFLATE_MIN_RUN;
}

/* Returns a token's deflate symbol. `suffix` gets the bits that follow the symbol's codeword: for a
 * run, the extra bits of its length and then its distance. */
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
    deflate_write_header(&block->header, &scratch->code, &scratch->header, &scratch->huffman);
}
