/* Who gets onto the device when. None of this needs one. */
#include "gpu/runtime/pool.h"
#include "tests/unit/waiting.h"

enum { UNIT = ARENA_ALIGNMENT, UNITS = 64 };

static uint8_t memory[UNITS * UNIT];
static struct pool pool;

struct visitor {
    struct waiting waiting;
    struct pool_request request;
    int place;
};

static bool visit(struct waiting *waiting)
{
    struct visitor *visitor = (struct visitor *)waiting;
    visitor->place = pool_take(&pool, visitor->request, &waiting->work.work);
    return visitor->place != POOL_STOPPED;
}

static bool has_to_wait(struct visitor *visitor, size_t units, enum pool_kind kind, double rank)
{
    visitor->request = (struct pool_request){units * UNIT, kind, rank};
    const bool waits = waiting_start(&visitor->waiting, visit);
    if (!waits)
        assert_true(waiting_finish(&visitor->waiting));
    return waits;
}

static void a_free_place_goes_to_the_lowest_rank(void **state)
{
    (void)state;
    pool_init(&pool, memory, sizeof memory);
    struct visitor first, early, urgent;
    for (int i = 0; i < POOL_PLACES; i++)
        assert_false(has_to_wait(&first, 1, POOL_SHORT, 0));
    assert_true(has_to_wait(&early, 1, POOL_SHORT, 2));
    assert_true(has_to_wait(&urgent, 1, POOL_SHORT, 1));
    pool_give_back(&pool, 7);
    assert_true(waiting_finish(&urgent.waiting));
    assert_int_equal(urgent.place, 7);
    assert_ptr_equal(pool_memory(&pool, 7), memory + 7 * UNIT);
    assert_false(waiting_stop(&early.waiting));
    assert_null(pool.queue.first);
}

static void long_jobs_leave_room_for_short_ones(void **state)
{
    (void)state;
    pool_init(&pool, memory, sizeof memory);
    struct visitor running, one_more, brief;
    for (int i = 0; i < POOL_LONG_PLACES; i++)
        assert_false(has_to_wait(&running, 2, POOL_LONG, 0));
    assert_true(has_to_wait(&one_more, 2, POOL_LONG, 1));
    assert_false(has_to_wait(&brief, 2, POOL_SHORT, 2));
    pool_give_back(&pool, running.place);
    assert_true(waiting_finish(&one_more.waiting));
}

static void animations_leave_room_for_long_and_short_jobs(void **state)
{
    (void)state;
    pool_init(&pool, memory, sizeof memory);
    struct visitor running, one_more;
    for (int i = 0; i < POOL_ANIMATION_PLACES + POOL_LONG_PLACES; i++)
        assert_false(
            has_to_wait(&running, 1, i < POOL_ANIMATION_PLACES ? POOL_ANIMATION : POOL_LONG, 0));
    assert_true(has_to_wait(&one_more, 1, POOL_ANIMATION, 1));
    assert_false(has_to_wait(&running, 1, POOL_SHORT, 2));
    pool_give_back(&pool, 0);
    assert_true(waiting_finish(&one_more.waiting));
}

static void small_jobs_do_not_starve_a_large_one(void **state)
{
    (void)state;
    pool_init(&pool, memory, sizeof memory);
    struct visitor running, large, small;
    assert_false(has_to_wait(&running, 20, POOL_SHORT, 0));
    assert_true(has_to_wait(&large, 50, POOL_LONG, 1));
    assert_true(has_to_wait(&small, 1, POOL_SHORT, 2));
    assert_false(waiting_stop(&large.waiting));
    assert_true(waiting_finish(&small.waiting));
}

static void the_arena_fills_the_first_gap_that_fits(void **state)
{
    (void)state;
    struct arena arena = {memory, (size_t)4 * UNIT, NULL};
    struct arena_part parts[4];
    for (size_t i = 0; i < 3; i++)
        assert_ptr_equal(arena_take(&arena, &parts[i], 1), memory + i * UNIT);
    arena_give_back(&arena, &parts[0]);
    assert_null(arena_take(&arena, &parts[3], UNIT + 1));
    arena_give_back(&arena, &parts[1]);
    assert_ptr_equal(arena_take(&arena, &parts[3], UNIT + 1), memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_free_place_goes_to_the_lowest_rank),
        cmocka_unit_test(long_jobs_leave_room_for_short_ones),
        cmocka_unit_test(animations_leave_room_for_long_and_short_jobs),
        cmocka_unit_test(small_jobs_do_not_starve_a_large_one),
        cmocka_unit_test(the_arena_fills_the_first_gap_that_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
