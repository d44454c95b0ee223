#include <string.h>
#include <unistd.h>

#include "core/memory.h"
#include "tests/unit/support.h"

/* Empties the cache, and leaves it unlimited. */
static int start_afresh(void **state)
{
    (void)state;
    memory_set_limit(0);
    memory_set_limit(SIZE_MAX);
    return memory_cached() != 0;
}

static void blocks_keep_their_bytes_through_reuse_and_shrinking(void **state)
{
    (void)state;
    struct buffer blocks[8] = {0};
    for (int turn = 0; turn < 300; turn++) {
        const int i = random_between(0, 7);
        size_t intact = 0;
        while (intact < blocks[i].size && blocks[i].data[intact] == i)
            intact++;
        assert_int_equal(intact, blocks[i].size);
        memory_free(blocks[i].data);

        const size_t size = (size_t)random_between(0, 300000);
        blocks[i] = (struct buffer){memory_alloc(size), size / (size_t)random_between(1, 3)};
        assert_int_equal((uintptr_t)blocks[i].data % 64, 0);
        memset(blocks[i].data, i, size);
        memory_shrink(blocks[i].data, blocks[i].size);
    }
    for (int i = 0; i < 8; i++)
        memory_free(blocks[i].data);
}

/* Fresh pages would hold zeros, or under a sanitizer its filling. */
static uint8_t *marked(uint8_t *block, uint8_t mark)
{
    memset(block, mark, 1000);
    return block;
}

static void a_freed_block_serves_the_next_request_of_about_its_size(void **state)
{
    (void)state;
    uint8_t *small = marked(memory_alloc(MIB), 1), *large = marked(memory_alloc(8 * MIB), 2);
    memory_free(small);
    memory_free(large);
    assert_in_range(memory_cached(), 9 * MIB, 10 * MIB);

    uint8_t *between = memory_alloc(3 * MIB);
    assert_in_range(memory_cached(), 9 * MIB, 10 * MIB);
    assert_ptr_equal(memory_alloc(MIB), small);
    assert_int_equal(small[999], 1);
    large = memory_alloc(9 * MIB);
    assert_int_equal(large[999], 2);
    large[9 * MIB - 1] = 0;
    assert_int_equal(memory_cached(), 0);
    memory_free(between);
    memory_free(small);
    memory_free(large);
}

static void a_sparse_block_prefers_its_own_kind(void **state)
{
    (void)state;
    uint8_t *image = marked(memory_alloc(8 * MIB), 1),
            *file = marked(memory_alloc_sparse(8 * MIB), 2);
    memory_free(file);
    memory_free(image);
    file = memory_alloc_sparse(8 * MIB);
    assert_int_equal(file[999], 2);
    uint8_t *other_file = memory_alloc_sparse(8 * MIB);
    assert_int_equal(other_file[999], 1);
    memory_free(file);
    memory_free(other_file);

    image = memory_alloc(8 * MIB);
    assert_in_range(memory_cached(), 16 * MIB, 17 * MIB);
    memory_free(image);
}

static void a_small_file_moves_out_of_its_sparse_block(void **state)
{
    (void)state;
    uint8_t *worst_case = marked(memory_alloc_sparse(8 * MIB), 1);
    uint8_t *file = memory_fit(worst_case, 1000);
    assert_int_equal(file[999], 1);
    assert_in_range(memory_cached(), 8 * MIB, 9 * MIB);
    assert_ptr_equal(memory_alloc_sparse(8 * MIB), worst_case);
    assert_ptr_equal(memory_fit(worst_case, 4 * MIB), worst_case);
    memory_free(worst_case);
    memory_free(file);
}

static void the_cache_gives_way_to_reservations_oldest_block_first(void **state)
{
    (void)state;
    memory_set_limit(10 * MIB);
    uint8_t *older = marked(memory_alloc(4 * MIB), 1), *newer = marked(memory_alloc(4 * MIB), 2);
    memory_free(older);
    memory_free(newer);
    assert_true(memory_reserve(5 * MIB));
    assert_in_range(memory_cached(), 4 * MIB, 5 * MIB);
    newer = memory_alloc(4 * MIB);
    assert_int_equal(newer[999], 2);
    assert_true(memory_reserve(5 * MIB));
    memory_free(newer);
    assert_int_equal(memory_cached(), 0);
    memory_release(10 * MIB);
}

static void unused_blocks_go_back_to_the_system(void **state)
{
    (void)state;
    memory_free(memory_alloc(MIB));
    assert_true(memory_cached() > MIB);
    for (int i = 0; i < 6000 && memory_cached() > 0; i++)
        usleep(10000);
    assert_int_equal(memory_cached(), 0);
}

static void growing_keeps_the_bytes(void **state)
{
    (void)state;
    uint8_t *block = marked(memory_alloc(1000), 7);
    for (size_t size = 4000; size < 40 * MIB; size *= 4) {
        block = memory_grow(block, size);
        assert_int_equal(block[999], 7);
        block[size - 1] = 0;
    }
    memory_free(block);
}

#define CACHE_TEST(name) cmocka_unit_test_setup(name, start_afresh)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CACHE_TEST(blocks_keep_their_bytes_through_reuse_and_shrinking),
        CACHE_TEST(a_freed_block_serves_the_next_request_of_about_its_size),
        CACHE_TEST(a_sparse_block_prefers_its_own_kind),
        CACHE_TEST(a_small_file_moves_out_of_its_sparse_block),
        CACHE_TEST(the_cache_gives_way_to_reservations_oldest_block_first),
        CACHE_TEST(unused_blocks_go_back_to_the_system),
        CACHE_TEST(growing_keeps_the_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
