/* The part of codec/png/encode_fast.h that turns filtered bytes into tokens: literals and runs. */
#pragma once

#include "codec/png/byte_vector.h"
#include "codec/png/deflate_block.h"
#include "codec/png/filter.h"

enum {
    GROUP = 64,        /* Bytes that one word of flags describes. */
    SLACK = 3 * GROUP, /* What may be touched past the end of the bytes or the tokens. */
    EDGES_AT_ONCE = 4,
};

/* Nearly all of a smooth picture's residuals are small, from -8 to 7, and most are tiny, from -2 to
 * 2. Two small ones or four tiny ones travel as one token, which saves most of the counting and the
 * packing and leaves the file as it would have been. Each residual is a digit of that token's
 * number, the first the most significant. */
enum {
    SMALL_VALUES = 16,
    TINY_VALUES = 5,
    TINY_PAIRS = TINY_VALUES * TINY_VALUES,
    FIRST_PAIR = DEFLATE_TOKENS,
    FIRST_QUAD = FIRST_PAIR + SMALL_VALUES * SMALL_VALUES,
    TOKENS = FIRST_QUAD + TINY_PAIRS * TINY_PAIRS,
};

static inline uint8_t literal_of_digit(int digit, int values)
{
    return (uint8_t)(digit - values / 2);
}

/* The token for a quad's first or last two digits. */
static inline int pair_of_tiny_digits(int digits)
{
    enum { OFFSET = SMALL_VALUES / 2 - TINY_VALUES / 2 };
    return FIRST_PAIR + (digits / TINY_VALUES + OFFSET) * SMALL_VALUES + digits % TINY_VALUES +
           OFFSET;
}

VECTOR_INLINE byte_vector digits_at(const uint8_t *bytes, uint8_t values)
{
    return vector_load(bytes) + (uint8_t)(values / 2);
}

VECTOR_INLINE bool group_fits_digits(const uint8_t *bytes, uint8_t values)
{
    byte_vector most = digits_at(bytes, values);
    for (int i = VECTOR_BYTES; i < GROUP; i += VECTOR_BYTES)
        most = vector_max(most, digits_at(bytes + i, values));
    return vector_is_zero(vector_excess(most, (byte_vector){0} + (uint8_t)(values - 1)));
}

/* Joins each two neighbouring digits into one number, which takes the place of the second. */
VECTOR_INLINE short_vector join_digits(const uint8_t *bytes, uint8_t values)
{
    return (short_vector)digits_at(bytes, values) * (uint16_t)(values << 8 | 1);
}

/* Appends the tokens for `count` literals, GROUP at most, and returns their end. It converts a
 * whole group whatever `count` is, since a loop of fixed length has no branch to mispredict. Later
 * tokens overwrite the surplus. */
static inline uint16_t *put_literals(uint16_t *restrict out, const uint8_t *bytes, size_t count)
{
    if (group_fits_digits(bytes, TINY_VALUES)) {
        for (int i = 0; i < GROUP; i += 2 * VECTOR_BYTES) {
            const short_vector halves = (short_vector)vector_odd_bytes(
                (byte_vector)join_digits(bytes + i, TINY_VALUES),
                (byte_vector)join_digits(bytes + i + VECTOR_BYTES, TINY_VALUES));
            const short_vector quads = FIRST_QUAD + (halves & 255) * TINY_PAIRS + (halves >> 8);
            memcpy(out + i / 4, &quads, sizeof quads);
        }
        for (size_t i = 0; i < 3; i++)
            out[count / 4 + i] = bytes[count / 4 * 4 + i];
        return out + count / 4 + count % 4;
    }
    if (group_fits_digits(bytes, SMALL_VALUES)) {
        for (int i = 0; i < GROUP; i += VECTOR_BYTES) {
            const short_vector pairs = FIRST_PAIR + (join_digits(bytes + i, SMALL_VALUES) >> 8);
            memcpy(out + i / 2, &pairs, sizeof pairs);
        }
        out[count / 2] = bytes[count / 2 * 2];
        return out + count / 2 + count % 2;
    }
    for (int i = 0; i < GROUP; i++)
        out[i] = bytes[i];
    return out + count;
}

static inline uint16_t *put_run(uint16_t *out, size_t length)
{
    for (; length > DEFLATE_MAX_RUN; out++) {
        const size_t piece = MIN(length - DEFLATE_MIN_RUN, DEFLATE_MAX_RUN);
        *out = (uint16_t)deflate_run_token((int)piece);
        length -= piece;
    }
    *out = (uint16_t)deflate_run_token((int)length);
    return out + 1;
}

/* The groups that cover the bytes and one more, so that a word of flags can be loaded anywhere. */
static size_t groups_for(size_t bytes)
{
    return bytes / GROUP + 2;
}

/* Sets a bit for each byte that equals the one before it. Also writes to bytes[-1] and to SLACK
 * bytes after the last. */
static void find_repeats(uint64_t *flags, uint8_t *bytes, size_t size)
{
    /* No run may reach outside the strip. */
    bytes[-1] = (uint8_t)~bytes[0];
    const uint8_t last = bytes[size - 1];
    for (size_t i = 0; i < SLACK; i++)
        bytes[size + i] = (uint8_t)(last + 1 + i);

    for (size_t g = 0; g < groups_for(size); g++, bytes += GROUP) {
        byte_vector repeats[GROUP / VECTOR_BYTES];
        for (int i = 0; i < GROUP / VECTOR_BYTES; i++)
            repeats[i] = vector_equal(vector_load(bytes + i * VECTOR_BYTES),
                                      vector_load(bytes + i * VECTOR_BYTES - 1));
        flags[g] = vector_mask_bits(repeats);
    }
}

/* Lists two places for each run: its first byte, and the one after the last from which a run of
 * PNG_SHORTEST_RUN could start. Returns the list's end, and may write EDGES_AT_ONCE beyond it.
 *
 * Its own data is all in the cache, so meanwhile it prefetches `upcoming`, the next strip's pixels.
 */
static uint32_t *list_runs(uint32_t *edges, const uint64_t *flags, size_t size,
                           struct bytes upcoming)
{
    enum { STEP = 64 - PNG_SHORTEST_RUN }; /* Each flag is judged with those that follow it. */
    for (uint32_t at = 0; at < size; at += STEP) {
        if (at < upcoming.size)
            __builtin_prefetch(upcoming.data + at, 0, 2);
        uint64_t starts;
        memcpy(&starts, (const uint8_t *)flags + at / 8, sizeof starts);
        for (int reach = 1; reach < PNG_SHORTEST_RUN; reach *= 2)
            starts &= starts >> reach;
        const uint64_t spare = UINT64_MAX << STEP;
        uint64_t changes = (starts ^ starts >> 1) | spare;
        uint32_t *edge = edges;
        edges += __builtin_popcountll(changes & ~spare);
        /* A loop over the exact number of edges would be mispredicted, so it writes EDGES_AT_ONCE
         * at a time. The `spare` bits keep `changes` from running out, and the next step overwrites
         * the false edges that they give. */
        do {
            for (int i = 0; i < EDGES_AT_ONCE; i++, changes &= changes - 1)
                *edge++ = at + 1 + (uint32_t)__builtin_ctzll(changes);
        } while (edge < edges);
    }
    return edges;
}

/* Turns bytes into literals and runs, and returns the number of tokens. `edges` are list_runs()'s,
 * followed by `size`. */
static size_t tokenise(uint16_t *tokens, const uint8_t *bytes, const uint32_t *edges, size_t size)
{
    uint16_t *out = tokens;
    for (size_t at = 0;; edges += 2) {
        const size_t start = edges[0];
        do {
            const size_t count = MIN(start - at, GROUP);
            out = put_literals(out, bytes + at, count);
            at += count;
        } while (at < start);
        if (start == size)
            return (size_t)(out - tokens);
        at = edges[1] + PNG_SHORTEST_RUN - 1;
        out = put_run(out, at - start);
    }
}
