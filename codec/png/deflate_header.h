/* The header of a deflate block (RFC 1951, 3.2.7), which lists the lengths of the block's codewords
 * in a second Huffman code. For the host and the device: see codec/png/team.h. */
#pragma once

#include "codec/png/huffman.h"

enum {
    DEFLATE_END_SYMBOL = 256,
    DEFLATE_SYMBOLS = 286,
    DEFLATE_DISTANCES = 2, /* Only the first is used, but some decoders refuse a lone codeword. */
    DEFLATE_ENTRIES = DEFLATE_SYMBOLS + DEFLATE_DISTANCES, /* In the list of lengths. */
    DEFLATE_ENTRY_GROUP = 16,
    DEFLATE_ENTRY_GROUPS = DEFLATE_ENTRIES / DEFLATE_ENTRY_GROUP,

    DEFLATE_HEADER_SYMBOLS = 19,
    DEFLATE_HEADER_MAX_LENGTH = 7,
    DEFLATE_COUNTS_BITS = 17,
    DEFLATE_FIXED_HEADER_BITS = DEFLATE_COUNTS_BITS + 3 * DEFLATE_HEADER_SYMBOLS,
    DEFLATE_MAX_HEADER_BITS =
        DEFLATE_FIXED_HEADER_BITS + DEFLATE_HEADER_MAX_LENGTH * DEFLATE_ENTRIES,
    DEFLATE_HEADER_WORDS = DEFLATE_MAX_HEADER_BITS / 32 + 2,
};

/* `count` bits to send, starting from the lowest bit of `value`. */
struct deflate_bits {
    uint32_t value, count;
} __attribute__((aligned(8)));

struct deflate_header {
    uint32_t words[DEFLATE_HEADER_WORDS], bit_count; /* Zeros follow the last bit. */
};

struct deflate_header_scratch {
    uint32_t nonzero[DEFLATE_ENTRIES / 32], counts[DEFLATE_HEADER_SYMBOLS];
    struct huffman_code code;
    struct deflate_bits entries[DEFLATE_ENTRIES];
    uint32_t group_bits[DEFLATE_ENTRY_GROUPS];
};

/* A symbol's codeword, followed by `suffix`. */
TEAM_INLINE struct deflate_bits deflate_spell(const struct huffman_code *code, int symbol,
                                              struct deflate_bits suffix)
{
    const uint32_t length = code->lengths[symbol];
    const struct deflate_bits bits = {code->words[symbol] | suffix.value << length,
                                      length + suffix.count};
    return bits;
}

/* ORs `value` into `words` at a bit position, so they must start as zeros. It always touches two
 * words, so the array needs a spare one at its end. */
TEAM_INLINE void deflate_put(uint32_t *words, uint32_t position, uint32_t value)
{
    const uint64_t shifted = (uint64_t)value << position % 32;
    TEAM_OR(&words[position / 32], (uint32_t)shifted);
    TEAM_OR(&words[position / 32 + 1], (uint32_t)(shifted >> 32));
}

TEAM_INLINE int deflate_listed_length(const struct huffman_code *code, int entry)
{
    return entry < DEFLATE_SYMBOLS ? code->lengths[entry] : 1;
}

/* The first entry from `entry` on whose length is not zero; `nonzero` has a bit for each entry. One
 * always exists, since the list ends with the distances, whose lengths are 1. */
TEAM_INLINE int deflate_next_nonzero(const uint32_t *nonzero, int entry)
{
    int word = entry / 32;
    uint32_t bits = nonzero[word] & ~0U << entry % 32;
    while (!bits)
        bits = nonzero[++word];
    return 32 * word + TEAM_FFS((int)bits) - 1;
}

/* The header symbol for an entry of the list, or -1 if an earlier entry's symbol covers it: three
 * or more zeros in a row share one symbol. Such stretches are also broken at every multiple of 138,
 * the most that a symbol covers. So each entry can be decided alone, by a different thread. */
TEAM_INLINE int deflate_header_symbol(const struct huffman_code *code, const uint32_t *nonzero,
                                      int entry, struct deflate_bits *suffix)
{
    enum { FEW_ZEROS = 17, FEW = 3, MANY_ZEROS = 18, MANY = 11, MOST = 138 };
    suffix->value = suffix->count = 0;
    const int length = deflate_listed_length(code, entry);
    if (length)
        return length;

    const int first = entry / MOST * MOST, next = deflate_next_nonzero(nonzero, entry);
    const int zeros = MIN(next, first + MOST) - entry;
    if (entry > first && !code->lengths[entry - 1]) {
        const bool is_third = entry - 1 > first && !code->lengths[entry - 2];
        return is_third || zeros > 1 ? -1 : 0;
    }
    if (zeros < FEW)
        return 0;
    suffix->value = (uint32_t)(zeros - (zeros < MANY ? FEW : MANY));
    suffix->count = zeros < MANY ? 3 : 7;
    return zeros < MANY ? FEW_ZEROS : MANY_ZEROS;
}

/* Counts how often each header symbol is used. huffman_build() needs two to occur, and they do: the
 * distances have length 1, and the other 286 entries cannot all have that length. */
TEAM_INLINE void deflate_count_entries(const struct huffman_code *code,
                                       struct deflate_header_scratch *scratch)
{
    for (int i = TEAM_RANK; i < DEFLATE_ENTRIES / 32; i += TEAM_SIZE)
        scratch->nonzero[i] = 0;
    for (int s = TEAM_RANK; s < DEFLATE_HEADER_SYMBOLS; s += TEAM_SIZE)
        scratch->counts[s] = 0;
    TEAM_SYNC();
    for (int entry = TEAM_RANK; entry < DEFLATE_ENTRIES; entry += TEAM_SIZE)
        if (deflate_listed_length(code, entry))
            TEAM_OR(&scratch->nonzero[entry / 32], 1U << entry % 32);
    TEAM_SYNC();
    for (int entry = TEAM_RANK; entry < DEFLATE_ENTRIES; entry += TEAM_SIZE) {
        struct deflate_bits suffix;
        const int symbol = deflate_header_symbol(code, scratch->nonzero, entry, &suffix);
        if (symbol >= 0)
            TEAM_ADD(&scratch->counts[symbol], 1U);
    }
    TEAM_SYNC();
}

/* Writes what comes before the list: the block's type, three counts, and the lengths of the second
 * code's own codewords. */
TEAM_INLINE void deflate_write_fixed_header(uint32_t *words, const struct huffman_code *header_code)
{
    enum { DYNAMIC_BLOCK = 2 };
    if (TEAM_RANK == 0)
        deflate_put(words, 0,
                    DYNAMIC_BLOCK << 1 | (DEFLATE_SYMBOLS - 257) << 3 |
                        (DEFLATE_DISTANCES - 1) << 8 | (DEFLATE_HEADER_SYMBOLS - 4) << 13);
    for (int s = TEAM_RANK; s < DEFLATE_HEADER_SYMBOLS; s += TEAM_SIZE) {
        /* The order is 16, 17, 18, 0, 8, 7, 9, 6, 10, 5, ... 1, 15. */
        const int place = s >= 16 ? s - 16 : s == 0 ? 3 : s >= 8 ? 2 * s - 12 : 19 - 2 * s;
        deflate_put(words, DEFLATE_COUNTS_BITS + 3 * (uint32_t)place, header_code->lengths[s]);
    }
}

/* The bit at which an entry starts. It adds the totals of the earlier groups, and then the earlier
 * entries of its own group. So no thread has to wait for a running sum. */
TEAM_INLINE uint32_t deflate_entry_position(const struct deflate_header_scratch *scratch, int entry)
{
    const int group = entry / DEFLATE_ENTRY_GROUP, first = group * DEFLATE_ENTRY_GROUP;
    uint32_t position = DEFLATE_FIXED_HEADER_BITS;
    for (int i = 0; i < DEFLATE_ENTRY_GROUPS; i++)
        position += i < group ? scratch->group_bits[i] : 0;
    for (int i = 0; i < DEFLATE_ENTRY_GROUP; i++)
        position += first + i < entry ? scratch->entries[first + i].count : 0;
    return position;
}

TEAM_INLINE void deflate_write_header(struct deflate_header *header,
                                      const struct huffman_code *code,
                                      struct deflate_header_scratch *scratch,
                                      struct huffman_scratch *huffman)
{
    for (int i = TEAM_RANK; i < DEFLATE_HEADER_WORDS; i += TEAM_SIZE)
        header->words[i] = 0;
    for (int group = TEAM_RANK; group < DEFLATE_ENTRY_GROUPS; group += TEAM_SIZE)
        scratch->group_bits[group] = 0;
    deflate_count_entries(code, scratch);
    huffman_build(&scratch->code, scratch->counts, DEFLATE_HEADER_SYMBOLS,
                  DEFLATE_HEADER_MAX_LENGTH, huffman);
    deflate_write_fixed_header(header->words, &scratch->code);

    for (int entry = TEAM_RANK; entry < DEFLATE_ENTRIES; entry += TEAM_SIZE) {
        struct deflate_bits bits;
        const int symbol = deflate_header_symbol(code, scratch->nonzero, entry, &bits);
        if (symbol >= 0) {
            bits = deflate_spell(&scratch->code, symbol, bits);
            TEAM_ADD(&scratch->group_bits[entry / DEFLATE_ENTRY_GROUP], bits.count);
        }
        scratch->entries[entry] = bits;
    }
    TEAM_SYNC();
    for (int entry = TEAM_RANK; entry < DEFLATE_ENTRIES; entry += TEAM_SIZE) {
        const struct deflate_bits bits = scratch->entries[entry];
        if (!bits.count)
            continue;
        const uint32_t position = deflate_entry_position(scratch, entry);
        deflate_put(header->words, position, bits.value);
        if (entry == DEFLATE_ENTRIES - 1)
            header->bit_count = position + bits.count;
    }
    TEAM_SYNC();
}
