#include <string.h>

#include "core/memory.h"
#include "tests/unit/support.h"

static void the_budget_is_never_overdrawn(void **state)
{
    (void)state;
    memory_set_limit(1000);
    assert_true(memory_reserve(600));
    assert_false(memory_reserve(401));
    assert_false(memory_reserve(SIZE_MAX));
    assert_true(memory_reserve(400));
    memory_release(1000);
    assert_int_equal(memory_reserved(), 0);
    memory_set_limit(SIZE_MAX);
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

static void a_sparse_block_prefers_its_own_kind(void **state)
{
    (void)state;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    print_message("skipped: under a sanitizer every block comes from malloc\n");
    skip();
#endif
    uint8_t *image = memory_alloc(8 * MIB), *other = memory_alloc_sparse(8 * MIB);
    memory_free(other);
    memory_free(image);
    uint8_t *file = memory_alloc_sparse(8 * MIB);
    assert_non_null(file);
    assert_ptr_not_equal(file, image);
    memory_free(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_budget_is_never_overdrawn),
        cmocka_unit_test(blocks_keep_their_bytes_through_reuse_and_shrinking),
        cmocka_unit_test(a_sparse_block_prefers_its_own_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
