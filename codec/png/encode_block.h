/* The part of codec/png/encode_fast.h that counts tokens, and packs their codes into a block. */
#pragma once

#include "codec/png/encode_tokens.h"

static void count_tokens(uint32_t *counts, const uint16_t *tokens, size_t size)
{
    /* Several for each token, since two increments of one counter in a row stall. */
    enum { COUNTERS = 4 };
    enum { SKEW = 8 }; /* Keeps a token's counters in different sets of the cache. */
    uint32_t partial[COUNTERS][TOKENS + SKEW] = {{0}};
    size_t i = 0;
    for (; i + COUNTERS <= size; i += COUNTERS)
        for (size_t c = 0; c < COUNTERS; c++)
            partial[c][tokens[i + c]]++;
    for (; i < size; i++)
        partial[0][tokens[i]]++;
    for (int token = 0; token < TOKENS; token++) {
        counts[token] = 0;
        for (int c = 0; c < COUNTERS; c++)
            counts[token] += partial[c][token];
    }
    uint32_t *quads = counts + FIRST_QUAD, *pairs = counts + FIRST_PAIR;
    for (int digits = 0; digits < TINY_PAIRS; digits++)
        for (int other = 0; other < TINY_PAIRS; other++)
            counts[pair_of_tiny_digits(digits)] +=
                quads[digits * TINY_PAIRS + other] + quads[other * TINY_PAIRS + digits];
    for (int digit = 0; digit < SMALL_VALUES; digit++)
        for (int other = 0; other < SMALL_VALUES; other++)
            counts[literal_of_digit(digit, SMALL_VALUES)] +=
                pairs[digit * SMALL_VALUES + other] + pairs[other * SMALL_VALUES + digit];
}

/* Holds fewer than 8 bits between calls. */
struct bit_writer {
    uint8_t *out;
    uint64_t bits;
    uint32_t count;
};

enum { MOST_BITS_AT_ONCE = 56 };

static inline void write_bits(struct bit_writer *writer, uint64_t bits, uint32_t count)
{
    writer->bits |= bits << writer->count;
    writer->count += count;
    memcpy(writer->out, &writer->bits, sizeof writer->bits);
    writer->out += writer->count / 8;
    writer->bits >>= writer->count & ~7U;
    writer->count %= 8;
}

/* A code with its bits at the top of a word, and their count in the lowest byte. write_batch() then
 * needs one load for each token: it shifts by the word, ORs the word in, and adds the word to get
 * the total count. The counts that get ORed in too stay in the lowest byte, which is discarded. */
typedef uint64_t raised_code;

static inline raised_code raise_code(struct deflate_bits bits)
{
    return bits.count ? (uint64_t)bits.value << (64 - bits.count) | bits.count : 0;
}

static inline raised_code join_codes(raised_code first, raised_code second)
{
    return ((first & ~(raised_code)UINT8_MAX) >> second % 64 | second) + (uint8_t)first;
}

_Static_assert(4 * HUFFMAN_MAX_LENGTH <= MOST_BITS_AT_ONCE, "a quad's code must fit");

static void make_codes(raised_code *codes, const struct deflate_block *block)
{
    for (int token = 0; token < DEFLATE_TOKENS; token++)
        codes[token] = raise_code(block->tokens[token]);
    raised_code *next = codes + FIRST_PAIR, halves[TINY_PAIRS];
    for (int first = 0; first < SMALL_VALUES; first++)
        for (int second = 0; second < SMALL_VALUES; second++)
            *next++ = join_codes(codes[literal_of_digit(first, SMALL_VALUES)],
                                 codes[literal_of_digit(second, SMALL_VALUES)]);
    for (int digits = 0; digits < TINY_PAIRS; digits++)
        halves[digits] = codes[pair_of_tiny_digits(digits)];
    for (int first = 0; first < TINY_PAIRS; first++)
        for (int second = 0; second < TINY_PAIRS; second++)
            *next++ = join_codes(halves[first], halves[second]);
}

/* Writes `size` tokens with one store, unless their codes are too long for that. */
static inline __attribute__((always_inline)) bool write_batch(struct bit_writer *writer,
                                                              const raised_code *codes,
                                                              const uint16_t *tokens, size_t size)
{
    uint64_t bits = 0, sum = 0;
    for (size_t i = 0; i < size; i++) {
        const raised_code code = codes[tokens[i]];
        bits = bits >> code % 64 | code;
        sum += code;
    }
    const uint32_t count = (uint8_t)sum;
    if (__builtin_expect(count > MOST_BITS_AT_ONCE, 0))
        return false;
    write_bits(writer, bits >> (64 - count), count);
    return true;
}

static inline void write_tokens(struct bit_writer *writer, const raised_code *codes,
                                const uint16_t *tokens, size_t size)
{
    enum { BATCH = UINT8_MAX / MOST_BITS_AT_ONCE }; /* Their counts must add up within a byte. */
    const uint16_t *end = tokens + size;
    for (const uint16_t *stop = end - size % BATCH; tokens < stop; tokens += BATCH)
        if (!write_batch(writer, codes, tokens, BATCH))
            for (size_t i = 0; i < BATCH; i++)
                write_batch(writer, codes, tokens + i, 1);
    for (; tokens < end; tokens++)
        write_batch(writer, codes, tokens, 1);
}

static size_t write_block(uint8_t *out, const uint16_t *tokens, size_t size)
{
    uint32_t counts[TOKENS];
    struct deflate_block block;
    struct deflate_scratch scratch;
    count_tokens(counts, tokens, size);
    deflate_plan_block(&block, counts, &scratch);
    raised_code codes[TOKENS];
    make_codes(codes, &block);

    struct bit_writer writer = {.out = out};
    for (uint32_t bit = 0; bit < block.header.bit_count; bit += 32)
        write_bits(&writer, block.header.words[bit / 32], MIN(block.header.bit_count - bit, 32));
    write_tokens(&writer, codes, tokens, size);
    write_bits(&writer, block.end.value, block.end.count + DEFLATE_STORED_HEADER_BITS);

    const uint32_t stored_length = DEFLATE_STORED_LENGTH;
    uint8_t *end = mempcpy(writer.out + (writer.count > 0), &stored_length, sizeof stored_length);
    return (size_t)(end - out);
}
