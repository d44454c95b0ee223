#include <string.h>

#include "core/host_arena.h"
#include "core/memory.h"
#include "tests/unit/support.h"

static void blocks_are_charged_until_they_are_freed(void **state)
{
    (void)state;
    memory_set_limit(4 * MIB);
    struct work work = {.account = &(struct account){0}};
    struct host_arena arena = {.work = &work};
    struct error error;
    for (int round = 0; round < 2; round++) {
        uint8_t *block = host_arena_alloc(&arena, MIB, &error);
        assert_true(block[0] == 0 && block[MIB - 1] == 0);
        memset(block, 0xff, MIB); /* The second round may get this block again. */
        assert_non_null(host_arena_alloc(&arena, 0, &error));
        assert_in_range(arena.reserved, MIB, MIB + 5 * KIB);
        assert_int_equal(memory_reserved(), arena.reserved);
        host_arena_free(&arena);
        assert_int_equal(memory_reserved() + arena.reserved, 0);
    }
}

static enum error_code outcome_of(struct account *account, enum host_arena_use use, size_t bytes)
{
    struct host_arena arena = {.work = &(struct work){.account = account}, .use = use};
    struct error error = {0};
    host_arena_alloc(&arena, bytes, &error);
    host_arena_free(&arena);
    return error.code;
}

static void never_is_told_from_not_now(void **state)
{
    (void)state;
    memory_set_limit(4 * MIB);
    assert_true(memory_reserve(2 * MIB));
    struct account empty = {0}, with_a_body = {.brought = 2 * MIB};
    assert_int_equal(outcome_of(&empty, HOST_ARENA_PLAN, MIB), ERROR_NONE);
    assert_int_equal(outcome_of(&empty, HOST_ARENA_PLAN, 3 * MIB), ERROR_OVERLOADED);
    assert_int_equal(outcome_of(&empty, HOST_ARENA_PLAN, 5 * MIB), ERROR_IMAGE_TOO_LARGE);
    assert_int_equal(outcome_of(&with_a_body, HOST_ARENA_SPEC, 3 * MIB), ERROR_BODY_TOO_LARGE);
    assert_int_equal(outcome_of(NULL, HOST_ARENA_PLAN, 5 * MIB), ERROR_NONE);
    memory_release(2 * MIB);
    assert_int_equal(memory_reserved(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_charged_until_they_are_freed),
        cmocka_unit_test(never_is_told_from_not_now),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
