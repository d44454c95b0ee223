#include <sched.h>

#include "core/clock.h"
#include "engine/schedule.h"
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
        .work.threads = CORES,
        .scheduler = &scheduler,
        .has_left = never_leaves,
        .arrival = clock_now(),
        .deadline = clock_now() + 60,
    };
    const bool begun = schedule_begin(schedule);
    schedule_expect(schedule, expected_seconds);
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
    cores_destroy(&scheduler.cores);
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
        schedule_expect(&schedule, 0.1);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_piece_runs_once_within_the_cores),
        cmocka_unit_test(a_short_job_passes_a_long_one_on_one_core),
        cmocka_unit_test(an_overdue_job_takes_turns),
        cmocka_unit_test(the_first_reason_to_stop_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
