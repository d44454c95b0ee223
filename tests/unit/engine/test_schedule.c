#include <sched.h>

#include "core/clock.h"
#include "engine/parallel.h"
#include "engine/roster.h"
#include "tests/unit/support.h"

enum { CORES = 3, PIECES = 200, JOBS = 8 };

static struct scheduler scheduler;

static bool never_leaves(void *context)
{
    (void)context;
    return false;
}

static bool begin(struct schedule *schedule, double expected_seconds)
{
    *schedule = (struct schedule){
        .work = {.threads = CORES, .parallel = parallel_run},
        .scheduler = &scheduler,
        .has_left = never_leaves,
        .arrival = clock_now(),
        .deadline = clock_now() + 60,
    };
    const bool begun = schedule_begin(schedule);
    schedule_expect(schedule, expected_seconds,
                    (struct duration){.core_seconds = expected_seconds});
    schedule_note_start(schedule);
    return begun;
}

static void start_scheduler(unsigned cores)
{
    cores_init(&scheduler.cores, cores);
    threads_init(&scheduler.threads);
}

static void finish_scheduler(unsigned cores)
{
    threads_destroy(&scheduler.threads);
    assert_int_equal(scheduler.cores.idle, cores);
}

struct counting_job {
    struct schedule schedule;
    double expected_seconds;
    int runs[PIECES];
    _Atomic bool thread_busy[CORES], overlapped;
};

static _Atomic int computing;

static void count_piece(void *context, size_t index, unsigned thread)
{
    struct counting_job *job = context;
    if (job->thread_busy[thread])
        job->overlapped = true;
    job->thread_busy[thread] = true;
    work_continue(&job->schedule.work); /* May lend the core in mid-piece. */
    if (++computing > CORES)
        job->overlapped = true;
    job->runs[index]++;
    sched_yield();
    computing--;
    job->thread_busy[thread] = false;
}

static void run_counting_job(void *context)
{
    struct counting_job *job = context;
    if (begin(&job->schedule, job->expected_seconds))
        work_parallel(&job->schedule.work, PIECES, CORES, count_piece, job);
    schedule_pause(&job->schedule);
}

static void every_piece_runs_once_within_the_cores(void **state)
{
    (void)state;
    static struct counting_job jobs[JOBS];
    start_scheduler(CORES);
    for (int i = 0; i < JOBS; i++) {
        jobs[i].expected_seconds = JOBS - i;
        assert_true(threads_run(&scheduler.threads, run_counting_job, &jobs[i]));
    }
    finish_scheduler(CORES);
    for (int i = 0; i < JOBS; i++) {
        assert_false(jobs[i].overlapped);
        for (int piece = 0; piece < PIECES; piece++)
            assert_int_equal(jobs[i].runs[piece], 1);
    }
}

static void run_short_job(void *done)
{
    struct schedule schedule;
    *(_Atomic bool *)done = begin(&schedule, 0.001) && work_continue(&schedule.work);
    schedule_pause(&schedule);
}

static void a_short_job_passes_a_long_one_on_one_core(void **state)
{
    (void)state;
    start_scheduler(1);
    struct schedule long_job;
    _Atomic bool short_job_done = false;
    assert_true(begin(&long_job, 100));
    assert_true(threads_run(&scheduler.threads, run_short_job, &short_job_done));
    while (!short_job_done)
        assert_true(work_continue(&long_job.work));
    schedule_pause(&long_job);
    finish_scheduler(1);
}

static void hog_the_core(void *stop)
{
    struct schedule schedule;
    begin(&schedule, 0);
    while (!*(_Atomic bool *)stop && work_continue(&schedule.work))
        schedule_expect(&schedule, 0.1, (struct duration){.core_seconds = 60});
    schedule_end(&schedule);
}

static void an_overdue_job_takes_turns(void **state)
{
    (void)state;
    start_scheduler(1);
    struct schedule long_job;
    _Atomic bool stop = false;
    assert_true(begin(&long_job, 1e6));
    long_job.waited = 30;
    assert_true(threads_run(&scheduler.threads, hog_the_core, &stop));
    while (!long_job.takes_turns)
        assert_true(work_continue(&long_job.work));
    stop = true;
    schedule_end(&long_job);
    finish_scheduler(1);
    assert_false(scheduler.turns_taken);
}

static void the_first_reason_to_stop_stands(void **state)
{
    (void)state;
    start_scheduler(1);
    struct schedule job;
    assert_true(begin(&job, 1));
    job.deadline = clock_now();
    assert_false(work_continue(&job.work));
    schedule_stop(&job, ERROR_DRAINING);
    assert_int_equal(job.stop_reason, ERROR_DEADLINE_EXCEEDED);
    schedule_pause(&job);
    assert_false(schedule_resume(&job));
    finish_scheduler(1);
}

/* With a deadline of 60 s on two cores. */
static void only_work_ahead_makes_a_job_hopeless(void **state)
{
    (void)state;
    const struct {
        struct duration own, ahead; /* Seconds of cores, of those serial, and of the device. */
        bool hopeless;
    } cases[] = {
        {{10, 0, 0}, {0, 0, 0}, false},
        {{10, 0, 0}, {60, 0, 0}, false},
        {{10, 0, 0}, {110, 0, 0}, true},
        {{59, 0, 0}, {0, 0, 0}, false},
        {{59, 0, 0}, {30, 0, 0}, true},
        {{100, 0, 0}, {30, 0, 0}, true},    /* It would fit on both cores. */
        {{100, 80, 0}, {500, 0, 0}, false}, /* Too slow even alone. */
        {{0, 0, 10}, {0, 0, 30}, false},
        {{0, 0, 10}, {0, 0, 55}, true},
    };
    start_scheduler(2);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct schedule job;
        assert_true(begin(&job, 0));
        schedule_expect(&job, 1, cases[i].own);
        assert_int_equal(schedule_would_miss(&job, cases[i].own, cases[i].ahead),
                         cases[i].hopeless);
        schedule_end(&job);
    }
    finish_scheduler(2);
}

static void a_job_that_starts_too_late_is_refused(void **state)
{
    (void)state;
    start_scheduler(1);
    struct schedule job;
    assert_true(begin(&job, 0));
    job.arrival -= 55;
    job.deadline -= 55;
    schedule_expect(&job, 1, (struct duration){.core_seconds = 10});
    assert_false(work_continue(&job.work));
    assert_int_equal(job.stop_reason, ERROR_OVERLOADED);
    schedule_end(&job);
    finish_scheduler(1);
}

static void the_work_ahead_is_what_lower_ranks_have_left(void **state)
{
    (void)state;
    start_scheduler(2);
    struct roster roster = {.lock = PTHREAD_MUTEX_INITIALIZER, .limit = 4};
    struct roster_entry jobs[5];
    struct error error;
    for (int i = 0; i < 5; i++) {
        jobs[i].schedule = (struct schedule){
            .scheduler = &scheduler,
            .deadline = clock_now() + 60,
            .rank = i,
            .expected_core_seconds = 5,
            .core_used = i == 0 ? 2000000000 : 0,
        };
        assert_int_equal(roster_add(&roster, &jobs[i], &error), i < 4);
    }
    assert_true(roster_work_ahead(&roster, &jobs[1].schedule).core_seconds ==
                0); /* A core is left. */
    assert_true(roster_work_ahead(&roster, &jobs[2].schedule).core_seconds == 3 + 5);
    finish_scheduler(2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_piece_runs_once_within_the_cores),
        cmocka_unit_test(a_short_job_passes_a_long_one_on_one_core),
        cmocka_unit_test(an_overdue_job_takes_turns),
        cmocka_unit_test(the_first_reason_to_stop_stands),
        cmocka_unit_test(only_work_ahead_makes_a_job_hopeless),
        cmocka_unit_test(a_job_that_starts_too_late_is_refused),
        cmocka_unit_test(the_work_ahead_is_what_lower_ranks_have_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
