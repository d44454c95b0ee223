#include "engine/schedule.h"

#include <math.h>
#include <stdatomic.h>

#include "core/clock.h"

#define POLL_SECONDS 0.1
/* What reading a request may take before it is ranked like any other work. */
#define PLANNING_SECONDS 0.005
#define FIRST_RANK 0.0

/* A job is overdue once it has spent this share of its deadline waiting. */
#define OVERDUE_SHARE 0.125
#define TURN_SECONDS 0.01
/* Any job keeps a core for this long. Otherwise each arrival would make every running job lend its
 * core at once, and short jobs would spend more on changing places than on their work. */
#define LEAST_TURN_SECONDS 0.001

/* Jobs vary, and one that misses its deadline wastes all its work. So a job that has to wait needs
 * this many times its expected length. */
#define MARGIN 1.3

static _Thread_local struct {
    bool has_core;
    bool is_assistant; /* It works on pieces of a job whose own thread is elsewhere. */
    double counted_to; /* Its time on the core is in the job's core_used up to here. */
} self;

void schedule_stop(struct schedule *schedule, enum error_code reason)
{
    enum error_code none = ERROR_NONE;
    atomic_compare_exchange_strong(&schedule->stop_reason, &none, reason);
}

static double allowed_seconds(const struct schedule *schedule)
{
    return schedule->deadline - schedule->arrival;
}

static double overdue_at(const struct schedule *schedule)
{
    return schedule->arrival + OVERDUE_SHARE * allowed_seconds(schedule);
}

/* A busy server has no idle cores to spread a job over, so it gets one if that is enough. */
static double seconds_to_run(const struct schedule *schedule, struct duration expected)
{
    const double on_one_core = expected.core_seconds + expected.device_seconds;
    if (on_one_core <= allowed_seconds(schedule))
        return on_one_core;
    const double shared = expected.core_seconds - expected.serial_seconds;
    return on_one_core - shared + shared / schedule->scheduler->cores.count;
}

void schedule_expect(struct schedule *schedule, double nominal_seconds, struct duration expected)
{
    schedule->rank = rank_of(schedule->arrival, nominal_seconds);
    schedule->turn_ends = 0; /* It had its core only for planning. */
    schedule->expected_core_seconds = MAX(expected.core_seconds, PLANNING_SECONDS);
    schedule->expected_device_seconds = expected.device_seconds;
    const double seconds = seconds_to_run(schedule, expected);
    if (seconds <= allowed_seconds(schedule))
        schedule->start_by = MAX(schedule->deadline - MARGIN * seconds, overdue_at(schedule));
}

bool schedule_would_miss(const struct schedule *schedule, struct duration expected,
                         struct duration ahead)
{
    const double wait =
        MAX(ahead.core_seconds / schedule->scheduler->cores.count, ahead.device_seconds);
    return seconds_to_run(schedule, expected) <= allowed_seconds(schedule) &&
           clock_now() + MARGIN * wait > schedule->start_by;
}

bool fail_too_busy(struct error *error)
{
    return fail(error, ERROR_OVERLOADED,
                "blurd is too busy to finish this within its deadline; try again shortly");
}

void schedule_note_start(struct schedule *schedule)
{
    schedule->start_by = INFINITY;
    schedule->scheduler->newest_to_start = schedule->arrival;
}

static void count_core_time(struct schedule *schedule, double now)
{
    schedule->core_used += (uint64_t)((now - self.counted_to) * 1e9);
    self.counted_to = now;
}

double schedule_core_seconds(const struct schedule *schedule)
{
    return (double)schedule->core_used / 1e9;
}

/* A job that outruns its estimate must not keep a short job's rank. */
static void rank_again_if_slow(struct schedule *schedule)
{
    const double used = schedule_core_seconds(schedule);
    if (used > 2 * schedule->expected_core_seconds) {
        schedule->expected_core_seconds = 2 * used;
        schedule->rank = MAX(schedule->rank, rank_of(schedule->arrival, 2 * used));
    }
}

static bool should_go_on(struct schedule *schedule)
{
    const double now = clock_now();
    if (now >= schedule->start_by)
        schedule_stop(schedule, ERROR_OVERLOADED);
    if (now >= schedule->deadline)
        schedule_stop(schedule, ERROR_DEADLINE_EXCEEDED);
    if (!self.is_assistant && now >= schedule->next_poll) {
        schedule->next_poll = now + POLL_SECONDS;
        if (schedule->has_left(schedule->context))
            schedule_stop(schedule, ERROR_STOPPED);
    }
    /* Only now and then, since all the job's threads share that counter. */
    if (self.has_core && now - self.counted_to > 0.001) {
        count_core_time(schedule, now);
        if (!self.is_assistant)
            rank_again_if_slow(schedule);
    }
    return schedule->stop_reason == ERROR_NONE;
}

void schedule_pause(struct schedule *schedule)
{
    if (!self.has_core)
        return;
    count_core_time(schedule, clock_now());
    cores_give_back(&schedule->scheduler->cores);
    self.has_core = false;
}

void schedule_end(struct schedule *schedule)
{
    schedule_pause(schedule);
    if (schedule->takes_turns)
        schedule->scheduler->turns_taken = false;
}

/* Only a job that later ones have passed: one that is just waiting in line would gain nothing by
 * slowing those ahead of it. */
static bool may_take_turns(struct schedule *schedule, double waited)
{
    struct scheduler *scheduler = schedule->scheduler;
    if (!schedule->takes_turns && waited > OVERDUE_SHARE * allowed_seconds(schedule) &&
        scheduler->newest_to_start > schedule->arrival)
        schedule->takes_turns = !atomic_exchange(&scheduler->turns_taken, true);
    return schedule->takes_turns;
}

static void take_core(struct schedule *schedule, double rank, double patience)
{
    self.has_core = cores_take(&schedule->scheduler->cores, rank, clock_now() + patience);
    self.counted_to = clock_now();
}

/* An assistant waits only in the middle of a piece, with the whole job waiting for it, so it goes
 * first. */
static bool resume_assistant(struct schedule *schedule)
{
    while (!self.has_core && should_go_on(schedule))
        take_core(schedule, FIRST_RANK, POLL_SECONDS);
    return self.has_core;
}

bool schedule_resume(struct schedule *schedule)
{
    if (self.is_assistant)
        return resume_assistant(schedule);
    const double start = clock_now();
    bool is_turn = false;
    schedule->waiting = true;
    while (!self.has_core && should_go_on(schedule)) {
        take_core(schedule, is_turn ? FIRST_RANK : schedule->rank,
                  schedule->takes_turns ? TURN_SECONDS : POLL_SECONDS);
        if (self.has_core)
            schedule->turn_ends = clock_now() + (is_turn ? TURN_SECONDS : LEAST_TURN_SECONDS);
        is_turn =
            !self.has_core && may_take_turns(schedule, schedule->waited + clock_now() - start);
    }
    schedule->waiting = false;
    schedule->waited += clock_now() - start;
    return self.has_core;
}

static bool take_memory(struct work *work, size_t bytes, struct error *error)
{
    struct schedule *schedule = (struct schedule *)work;
    if (!account_check_grant(work->account, bytes, error))
        return false;
    if (account_try_grant(work->account, bytes, schedule->rank))
        return true;
    /* An overdue job cannot take turns with memory as it does with a core. Instead, no job that
     * arrives after this one has become overdue may pass it. */
    const double rank = MIN(schedule->rank, overdue_at(schedule)), start = clock_now();
    schedule_pause(schedule);
    schedule->waiting = true;
    const bool granted = account_await_grant(work->account, bytes, rank, work, error);
    schedule->waiting = false;
    schedule->waited += clock_now() - start;
    return granted && (schedule_resume(schedule) || fail_stopped(error));
}

static unsigned spare_cores(const struct work *work)
{
    return ((const struct schedule *)work)->scheduler->cores.idle;
}

static bool proceed(struct work *work)
{
    struct schedule *schedule = (struct schedule *)work;
    if (!should_go_on(schedule))
        return false;
    if (!self.has_core || !cores_wanted_before(&schedule->scheduler->cores, schedule->rank))
        return true;
    if (!self.is_assistant && clock_now() < schedule->turn_ends)
        return true;
    if (work->rest)
        work->rest(work->rest_context, true);
    schedule_pause(schedule);
    const bool resumed = schedule_resume(schedule);
    if (work->rest)
        work->rest(work->rest_context, false);
    return resumed;
}

bool schedule_begin(struct schedule *schedule)
{
    schedule->work.proceed = proceed;
    schedule->work.spare_cores = spare_cores;
    schedule->work.take_memory = take_memory;
    schedule->expected_core_seconds = PLANNING_SECONDS;
    schedule->rank = FIRST_RANK;
    schedule->start_by = INFINITY;
    schedule->waited = clock_now() - schedule->arrival;
    schedule->next_poll = schedule->arrival + POLL_SECONDS;
    return schedule_resume(schedule);
}

void schedule_join_as_assistant(void)
{
    self.has_core = self.is_assistant = true;
    self.counted_to = clock_now();
}

void schedule_leave_as_assistant(struct schedule *schedule)
{
    schedule_pause(schedule);
    self.is_assistant = false;
}
