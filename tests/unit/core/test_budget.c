#include "core/budget.h"
#include "tests/unit/waiting.h"

enum { LIMIT = 1600 }; /* Jobs leave 100 of it for uploads. */

struct test_job {
    struct waiting waiting;
    struct account account;
    size_t bytes;
    double rank;
    struct error error;
};

static bool await(struct waiting *waiting)
{
    struct test_job *job = (struct test_job *)waiting;
    return account_await_grant(&job->account, job->bytes, job->rank, &waiting->work.work,
                               &job->error);
}

static bool has_to_wait_for_more(struct test_job *job, size_t bytes)
{
    job->bytes = bytes;
    const bool waits = waiting_start(&job->waiting, await);
    if (!waits)
        waiting_finish(&job->waiting);
    return waits;
}

static bool has_to_wait(struct test_job *job, size_t held, size_t bytes, double rank)
{
    job->account = (struct account){0};
    job->rank = rank;
    assert_true(account_charge(&job->account, held, &job->error));
    return has_to_wait_for_more(job, bytes);
}

static void end(struct test_job *job)
{
    account_close(&job->account, 0);
}

static int set_limit(void **state)
{
    (void)state;
    memory_set_limit(LIMIT);
    return 0;
}

static int all_is_released(void **state)
{
    (void)state;
    return memory_reserved() != 0 || memory_shortfall() != 0;
}

static void the_budget_is_never_overdrawn(void **state)
{
    (void)state;
    assert_true(memory_reserve(600));
    assert_false(memory_reserve(LIMIT - 599));
    assert_false(memory_reserve(SIZE_MAX));
    assert_true(memory_reserve(LIMIT - 600));
    memory_release(LIMIT);
}

static void only_a_lone_job_may_take_the_room_for_uploads(void **state)
{
    (void)state;
    struct account all = {0}, half = {0}, more = {0};
    assert_true(account_try_grant(&all, LIMIT, 0));
    account_close(&all, 10);
    assert_int_equal(memory_reserved(), 10);
    memory_release(10);
    assert_true(account_try_grant(&half, 750, 0));
    assert_false(account_try_grant(&more, 751, 0));
    assert_true(account_try_grant(&half, LIMIT, 0));
    account_close(&half, 0);
}

static void closing_an_account_gives_back_all_but_what_was_brought(void **state)
{
    (void)state;
    struct account account = {.brought = 100};
    struct error error;
    assert_true(memory_reserve(100));
    assert_true(account_charge(&account, 200, &error) && account_try_grant(&account, 700, 0));
    account_lower_grant(&account, 300);
    account_refund(&account, 50);
    assert_int_equal(memory_reserved(), 100 + 150 + 300);
    assert_false(account_charge(&account, LIMIT - 549, &error));
    assert_int_equal(error.code, ERROR_IMAGE_TOO_LARGE);
    assert_false(account.was_refused);
    account_close(&account, 0);
    assert_int_equal(memory_reserved(), 100);
    memory_release(100);
}

static void two_jobs_that_keep_pictures_do_not_wait_for_each_other(void **state)
{
    (void)state;
    struct test_job first, second;
    assert_false(has_to_wait(&first, 0, 600, 0));
    assert_false(has_to_wait(&second, 0, 600, 1));
    assert_true(has_to_wait_for_more(&first, 1200));
    assert_false(has_to_wait_for_more(&second, 1200));
    assert_true(second.error.code == ERROR_OVERLOADED && second.account.was_refused);
    end(&second);
    assert_true(waiting_finish(&first.waiting));
    assert_int_equal(memory_reserved(), 1200);
    end(&first);
}

static void small_jobs_pass_a_large_one_only_with_what_it_will_not_need(void **state)
{
    (void)state;
    struct test_job running, large, passing, small;
    assert_false(has_to_wait(&running, 0, 600, 0));
    assert_true(has_to_wait(&large, 0, 1200, 1));
    assert_false(has_to_wait(&passing, 0, 200, 2));
    assert_true(has_to_wait(&small, 0, 200, 3));
    assert_int_equal(memory_shortfall(), 0);
    end(&running);
    assert_true(waiting_finish(&large.waiting));
    assert_true(waiting_goes_on(&small.waiting));
    end(&passing);
    assert_true(waiting_finish(&small.waiting));
    end(&large);
    end(&small);
}

static void waiting_jobs_never_block_each_other_for_good(void **state)
{
    (void)state;
    struct test_job running, first, second;
    assert_false(has_to_wait(&running, 0, 700, 0));
    assert_true(memory_reserve(500));
    assert_true(has_to_wait(&first, 300, 700, 1));
    memory_release(500);
    assert_true(waiting_goes_on(&first.waiting));
    assert_false(has_to_wait(&second, 400, 1000, 2));
    assert_int_equal(second.error.code, ERROR_OVERLOADED);
    end(&second);
    end(&running);
    assert_true(waiting_finish(&first.waiting));
    end(&first);
}

static void a_job_that_uploads_keep_out_is_a_shortfall(void **state)
{
    (void)state;
    struct test_job job;
    assert_true(memory_reserve(1000));
    assert_true(has_to_wait(&job, 0, 900, 0));
    assert_int_equal(memory_shortfall(), 300);
    assert_false(memory_reserve(1));
    assert_false(waiting_stop(&job.waiting));
    assert_int_equal(job.error.code, ERROR_STOPPED);
    memory_release(1000);
}

#define BUDGET_TEST(name) cmocka_unit_test_setup_teardown(name, set_limit, all_is_released)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUDGET_TEST(the_budget_is_never_overdrawn),
        BUDGET_TEST(only_a_lone_job_may_take_the_room_for_uploads),
        BUDGET_TEST(closing_an_account_gives_back_all_but_what_was_brought),
        BUDGET_TEST(two_jobs_that_keep_pictures_do_not_wait_for_each_other),
        BUDGET_TEST(small_jobs_pass_a_large_one_only_with_what_it_will_not_need),
        BUDGET_TEST(waiting_jobs_never_block_each_other_for_good),
        BUDGET_TEST(a_job_that_uploads_keep_out_is_a_shortfall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
