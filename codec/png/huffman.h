/* Optimal length-limited prefix codes, for the host and the device (see codec/png/team.h).
 *
 * The method is package-merge. Unlike Huffman's own it has no serial step, and its result is the
 * best code within the limit, which is what deflate_block_bound() rests on. */
#pragma once

#include "codec/png/team.h"

enum {
    HUFFMAN_MAX_SYMBOLS = 286,
    HUFFMAN_SYMBOL_BITS = 9,
    HUFFMAN_SET_WORDS = HUFFMAN_MAX_SYMBOLS / 32 + 1, /* In a set with a bit for each symbol. */
    /* One less than deflate allows, so that the codes of any four bytes fit in 64 bits. */
    HUFFMAN_MAX_LENGTH = 14,
};

struct huffman_code {
    uint8_t lengths[HUFFMAN_MAX_SYMBOLS]; /* 0 for a symbol that does not occur. */
    uint16_t words[HUFFMAN_MAX_SYMBOLS];  /* First bit lowest, as deflate sends them. */
};

/* A leaf is a symbol that occurs, and its weight is its count. Package-merge makes one sorted list
 * for each level. Level 0's is the leaves, lightest first. Each later list merges the leaves with
 * the packages, which are the sums of neighbouring pairs in the list before. */
struct huffman_scratch {
    uint32_t leaf_count;
    int32_t keys[HUFFMAN_MAX_SYMBOLS];
    uint16_t ranks[HUFFMAN_MAX_SYMBOLS];
    uint32_t leaves[HUFFMAN_MAX_SYMBOLS + 1], packages[2][HUFFMAN_MAX_SYMBOLS + 1];
    /* [level][n]: how many leaves are among the first n pairs of that level's list. */
    uint16_t leaves_within[HUFFMAN_MAX_LENGTH][HUFFMAN_MAX_SYMBOLS + 1];
    /* For each length: how many symbols have it, and which. */
    uint32_t with_length[HUFFMAN_MAX_LENGTH + 1], sets[HUFFMAN_MAX_LENGTH + 1][HUFFMAN_SET_WORDS];
};

/* A sentinel after each list, so that a merge need not test for the end. */
#define HUFFMAN_HEAVIEST UINT32_MAX

TEAM_INLINE void huffman_sort_leaves(const uint32_t *counts, int symbols,
                                     struct huffman_scratch *scratch)
{
    if (TEAM_RANK == 0)
        scratch->leaf_count = 0;
    for (int s = TEAM_RANK; s < symbols; s += TEAM_SIZE)
        scratch->keys[s] = counts[s] ? (int32_t)(counts[s] << HUFFMAN_SYMBOL_BITS) + s : INT32_MAX;
    TEAM_SYNC();
    for (int s = TEAM_RANK; s < symbols; s += TEAM_SIZE) {
        if (!counts[s])
            continue;
        int rank = 0;
        for (int other = 0; other < symbols; other++)
            rank += scratch->keys[other] < scratch->keys[s];
        scratch->ranks[s] = (uint16_t)rank;
        scratch->leaves[rank] = counts[s];
        TEAM_ADD(&scratch->leaf_count, 1U);
    }
    TEAM_SYNC();
}

/* Makes one level's packages from those of the level before. Each thread of the team takes a
 * stretch of the merged list, and finds by binary search where in the two inputs that stretch
 * starts. */
TEAM_INLINE void huffman_merge(struct huffman_scratch *scratch, int level, int package_count)
{
    const uint32_t *leaves = scratch->leaves, *packages = scratch->packages[level % 2];
    uint32_t *sums = scratch->packages[(level + 1) % 2];
    const int leaf_count = (int)scratch->leaf_count, pairs = (leaf_count + package_count) / 2;
    const int share = (pairs + TEAM_SIZE - 1) / TEAM_SIZE;
    const int first = MIN(TEAM_RANK * share, pairs), end = MIN(first + share, pairs);

    int leaf = MAX(2 * first - package_count, 0);
    for (int high = MIN(2 * first, leaf_count); leaf < high;) {
        const int middle = (leaf + high) / 2;
        if (leaves[middle] <= packages[2 * first - middle - 1])
            leaf = middle + 1;
        else
            high = middle;
    }
    for (int pair = first; pair < end; pair++) {
        uint32_t sum = 0;
        for (int item = 2 * pair; item < 2 * pair + 2; item++) {
            const uint32_t single = leaves[leaf], package = packages[item - leaf];
            sum += MIN(single, package);
            leaf += single <= package;
        }
        sums[pair] = sum;
        scratch->leaves_within[level][pair + 1] = (uint16_t)leaf;
    }
    if (TEAM_RANK == 0) {
        sums[pairs] = HUFFMAN_HEAVIEST;
        scratch->leaves_within[level][0] = 0;
    }
    TEAM_SYNC();
}

/* For n leaves, the best code selects the first n - 1 pairs of the last list. Each package among
 * them selects in turn the pair that it was made from, in the list before. A leaf's codeword has as
 * many bits as there are lists in which the leaf is selected. */
TEAM_INLINE int huffman_length(const struct huffman_scratch *scratch, int rank, int levels)
{
    int length = 0, pairs = (int)scratch->leaf_count - 1;
    for (int level = levels - 1; level >= 0; level--) {
        const int leaves = scratch->leaves_within[level][pairs];
        length += rank < leaves;
        pairs = 2 * pairs - leaves;
    }
    return length;
}

/* The canonical codeword: shorter codes come first, and equal ones go in order of symbol. */
TEAM_INLINE uint16_t huffman_word(const struct huffman_scratch *scratch, int symbol, int length)
{
    const uint32_t *equals = scratch->sets[length];
    uint32_t word = (uint32_t)TEAM_POPCOUNT(equals[symbol / 32] & ((1U << symbol % 32) - 1));
    for (int i = 0; i < HUFFMAN_SET_WORDS; i++)
        word += i < symbol / 32 ? (uint32_t)TEAM_POPCOUNT(equals[i]) : 0;
    for (int shorter = 1; shorter < HUFFMAN_MAX_LENGTH; shorter++)
        word += shorter < length ? scratch->with_length[shorter] << (length - shorter) : 0;

    uint32_t reversed = 0;
    for (int bit = 0; bit < HUFFMAN_MAX_LENGTH; bit++)
        reversed = reversed << 1 | (word >> bit & 1);
    return (uint16_t)(reversed >> (HUFFMAN_MAX_LENGTH - length));
}

/* Builds a complete code with no codeword over `limit` bits. At least 2 and at most 2^limit of the
 * counts must be above 0, and each must be below 2^22. */
TEAM_INLINE void huffman_build(struct huffman_code *code, const uint32_t *counts, int symbols,
                               int limit, struct huffman_scratch *scratch)
{
    huffman_sort_leaves(counts, symbols, scratch);
    const int leaf_count = (int)scratch->leaf_count;
    if (TEAM_RANK == 0)
        scratch->leaves[leaf_count] = scratch->packages[0][0] = HUFFMAN_HEAVIEST;
    for (int length = TEAM_RANK; length <= HUFFMAN_MAX_LENGTH; length += TEAM_SIZE) {
        scratch->with_length[length] = 0;
        for (int i = 0; i < HUFFMAN_SET_WORDS; i++)
            scratch->sets[length][i] = 0;
    }
    TEAM_SYNC();

    const int levels = MIN(limit, leaf_count - 1);
    for (int level = 0, package_count = 0; level < levels; level++) {
        huffman_merge(scratch, level, package_count);
        package_count = (leaf_count + package_count) / 2;
    }
    for (int s = TEAM_RANK; s < symbols; s += TEAM_SIZE) {
        const int length = counts[s] ? huffman_length(scratch, scratch->ranks[s], levels) : 0;
        code->lengths[s] = (uint8_t)length;
        if (length) {
            TEAM_ADD(&scratch->with_length[length], 1U);
            TEAM_OR(&scratch->sets[length][s / 32], 1U << s % 32);
        }
    }
    TEAM_SYNC();
    for (int s = TEAM_RANK; s < symbols; s += TEAM_SIZE)
        code->words[s] = counts[s] ? huffman_word(scratch, s, code->lengths[s]) : 0;
    TEAM_SYNC();
}
