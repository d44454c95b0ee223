#include <stdlib.h>
#include <string.h>

#include "codec/png/deflate_block.h"
#include "tests/unit/support.h"

enum skew { SKEW_NONE, SKEW_TIES, SKEW_WIDE, SKEW_FIBONACCI, SKEW_COUNT };

/* Fills `used` of the counts, at random places. Their sum stays below 2^22. */
static void draw_counts(uint32_t *counts, int size, int used, enum skew skew)
{
    memset(counts, 0, (size_t)size * sizeof *counts);
    for (int i = 0; i < used; i++) {
        const uint32_t fibonacci = i < 2 || i > 28 ? 1 : counts[i - 1] + counts[i - 2];
        const uint32_t choices[] = {4000, 1 + random_bits() % 3, 1U << random_bits() % 13,
                                    fibonacci};
        counts[i] = choices[skew];
    }
    for (int i = size - 1; i > 0; i--) {
        const int other = random_between(0, i);
        const uint32_t count = counts[i];
        counts[i] = counts[other];
        counts[other] = count;
    }
}

static int heaviest_first(const void *a, const void *b)
{
    return (int)*(const uint32_t *)b - (int)*(const uint32_t *)a;
}

/* By dynamic programming: best[i][nodes] is the least cost of the leaves from i on, given that many
 * free nodes at this depth. One of them takes leaf i, or they all split. */
static uint64_t least_cost(uint32_t *counts, int size, int used, int limit)
{
    static uint64_t best[2][HUFFMAN_MAX_SYMBOLS + 1][HUFFMAN_MAX_SYMBOLS + 1];
    const uint64_t impossible = UINT64_MAX / 2;
    qsort(counts, (size_t)size, sizeof *counts, heaviest_first);
    for (int depth = limit; depth >= 1; depth--) {
        for (int i = used; i >= 0; i--) {
            uint64_t *here = best[depth % 2][i];
            here[0] = i == used ? 0 : impossible;
            for (int nodes = 1; nodes <= used - i; nodes++) {
                const uint64_t take =
                    best[depth % 2][i + 1][nodes - 1] + (uint64_t)counts[i] * (uint64_t)depth;
                const uint64_t split =
                    depth < limit ? best[(depth + 1) % 2][i][MIN(2 * nodes, used - i)] : impossible;
                here[nodes] = MIN(take, split);
            }
        }
    }
    return best[1][0][2];
}

static void check_code(int size, int used, int limit, enum skew skew)
{
    uint32_t counts[HUFFMAN_MAX_SYMBOLS];
    struct huffman_code code;
    struct huffman_scratch scratch;
    draw_counts(counts, size, used, skew);
    huffman_build(&code, counts, size, limit, &scratch);

    /* In a complete prefix code, each string of `limit` bits starts with exactly one codeword. */
    uint8_t starts[1 << HUFFMAN_MAX_LENGTH] = {0};
    uint64_t cost = 0;
    for (int s = 0; s < size; s++) {
        assert_in_range(code.lengths[s], counts[s] ? 1 : 0, counts[s] ? limit : 0);
        for (int bits = code.words[s]; counts[s] && bits < 1 << limit; bits += 1 << code.lengths[s])
            starts[bits]++;
        cost += (uint64_t)counts[s] * code.lengths[s];
    }
    for (int bits = 0; bits < 1 << limit; bits++)
        assert_int_equal(starts[bits], 1);
    assert_int_equal(cost, least_cost(counts, size, used, limit));
}

static void codes_are_complete_and_optimal(void **state)
{
    (void)state;
    for (enum skew skew = 0; skew < SKEW_COUNT; skew++) {
        for (int used = 2; used <= DEFLATE_HEADER_SYMBOLS; used++)
            check_code(DEFLATE_HEADER_SYMBOLS, used, DEFLATE_HEADER_MAX_LENGTH, skew);
        const int sizes[] = {2, 3, 16, 30, random_between(31, 285), DEFLATE_SYMBOLS};
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            check_code(DEFLATE_SYMBOLS, sizes[i], HUFFMAN_MAX_LENGTH, skew);
    }
}

/* Returns what the block leaves unused of its bound. */
static size_t check_bound(const uint32_t *counts)
{
    struct deflate_block block;
    struct deflate_scratch scratch;
    deflate_plan_block(&block, counts, &scratch);
    assert_true(block.header.bit_count <= DEFLATE_MAX_HEADER_BITS);
    size_t bytes = 0, bits = block.header.bit_count + block.end.count;
    for (int token = 0; token < DEFLATE_TOKENS; token++) {
        const int run = token - DEFLATE_FIRST_RUN_TOKEN + DEFLATE_MIN_RUN;
        bytes += (size_t)counts[token] * (size_t)(token < DEFLATE_FIRST_RUN_TOKEN ? 1 : run);
        bits += (size_t)counts[token] * block.tokens[token].count;
        assert_true(block.tokens[token].count <= DEFLATE_MAX_TOKEN_BITS);
    }
    assert_true(deflate_block_bytes(bits) <= deflate_block_bound(bytes));
    return deflate_block_bound(bytes) - deflate_block_bytes(bits);
}

static void the_bound_holds_for_any_counts(void **state)
{
    (void)state;
    uint32_t counts[DEFLATE_TOKENS];
    for (int trial = 0; trial < 400; trial++) {
        const int size = trial % 3 ? DEFLATE_TOKENS : DEFLATE_FIRST_RUN_TOKEN;
        memset(counts, 0, sizeof counts);
        draw_counts(counts, size, random_between(1, size), (enum skew)(trial % SKEW_COUNT));
        check_bound(counts);
    }
}

/* The worst case: literals as even as can be, and one short run that also needs a codeword. */
static void the_bound_is_tight(void **state)
{
    (void)state;
    uint32_t counts[DEFLATE_TOKENS] = {0};
    draw_counts(counts, DEFLATE_FIRST_RUN_TOKEN, DEFLATE_FIRST_RUN_TOKEN, SKEW_NONE);
    counts[deflate_run_token(DEFLATE_MIN_RUN)] = 1;
    assert_true(check_bound(counts) < 800); /* Of a million bytes. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(codes_are_complete_and_optimal),
        cmocka_unit_test(the_bound_holds_for_any_counts),
        cmocka_unit_test(the_bound_is_tight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
