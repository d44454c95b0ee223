#include "engine/schedule.h"

#include <math.h>
#include <stdatomic.h>

#include "core/clock.h"

/* A job lets shorter ones pass for this many times its own length. */
#define PATIENCE 50.0
#define POLL_SECONDS 0.1
/* What reading a request may take before it is ranked like any other work. */
#define PLANNING_SECONDS 0.005

/* A job is overdue once it has spent this share of its deadline waiting. */
#define OVERDUE_SHARE 0.125
#define TURN_SECONDS 0.01
#define FIRST_RANK 0.0

static _Thread_local bool has_core;
/* A helper works on pieces of a job whose own thread is elsewhere. */
static _Thread_local bool is_helper;

void schedule_stop(struct schedule *schedule, enum error_code reason)
{
    enum error_code none = ERROR_NONE;
    atomic_compare_exchange_strong(&schedule->stop_reason, &none, reason);
}

void schedule_expect(struct schedule *schedule, double seconds)
{
    schedule->expected = MAX(seconds, PLANNING_SECONDS);
    schedule->rank = schedule->arrival + PATIENCE * seconds;
}

static bool should_go_on(struct schedule *schedule)
{
    const double now = clock_now();
    if (now >= schedule->deadline)
        schedule_stop(schedule, ERROR_DEADLINE_EXCEEDED);
    if (!is_helper && now >= schedule->next_poll) {
        schedule->next_poll = now + POLL_SECONDS;
        if (schedule->has_left(schedule->context))
            schedule_stop(schedule, ERROR_STOPPED);
    }
    /* A job that outruns its estimate must not keep a short job's rank. */
    const double busy = is_helper || !has_core ? 0 : now - schedule->arrival - schedule->waited;
    if (busy > 0 && busy > 2 * schedule->expected)
        schedule_expect(schedule, 2 * busy);
    return schedule->stop_reason == ERROR_NONE;
}

void schedule_pause(struct schedule *schedule)
{
    if (has_core)
        cores_give_back(&schedule->scheduler->cores);
    has_core = false;
}

void schedule_end(struct schedule *schedule)
{
    schedule_pause(schedule);
    if (schedule->takes_turns)
        schedule->scheduler->turns_taken = false;
}

static bool may_take_turns(struct schedule *schedule, double waited)
{
    if (!schedule->takes_turns && waited > OVERDUE_SHARE * (schedule->deadline - schedule->arrival))
        schedule->takes_turns = !atomic_exchange(&schedule->scheduler->turns_taken, true);
    return schedule->takes_turns;
}

/* A helper waits only in mid-piece, with the whole job waiting for it, so it goes first. */
static bool resume_helper(struct schedule *schedule)
{
    while (!has_core && should_go_on(schedule))
        has_core = cores_take(&schedule->scheduler->cores, FIRST_RANK, clock_now() + POLL_SECONDS);
    return has_core;
}

bool schedule_resume(struct schedule *schedule)
{
    if (is_helper)
        return resume_helper(schedule);
    const double start = clock_now();
    bool is_turn = false;
    schedule->waiting = true;
    while (!has_core && should_go_on(schedule)) {
        const double patience = schedule->takes_turns ? TURN_SECONDS : POLL_SECONDS;
        has_core = cores_take(&schedule->scheduler->cores, is_turn ? FIRST_RANK : schedule->rank,
                              clock_now() + patience);
        if (has_core && is_turn)
            schedule->turn_ends = clock_now() + TURN_SECONDS;
        is_turn = !has_core && may_take_turns(schedule, schedule->waited + clock_now() - start);
    }
    schedule->waiting = false;
    schedule->waited += clock_now() - start;
    return has_core;
}

static bool proceed(struct work *work)
{
    struct schedule *schedule = (struct schedule *)work;
    if (!should_go_on(schedule))
        return false;
    if (!has_core || !cores_wanted_before(&schedule->scheduler->cores, schedule->rank))
        return true;
    if (!is_helper && clock_now() < schedule->turn_ends)
        return true;
    schedule_pause(schedule);
    return schedule_resume(schedule);
}

/* One work_parallel() call. It lives on the stack of the job's thread. */
struct team {
    struct schedule *schedule;
    work_task *task;
    void *context;
    size_t count;
    _Atomic size_t next_index;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t helper_left;
    unsigned helpers;
    uint64_t threads_in_use; /* A bit for each. */
};

enum { MAX_THREADS = 64 };

static bool run_next_piece(struct team *team, unsigned thread)
{
    if (!proceed(&team->schedule->work))
        return false;
    const size_t index = team->next_index++;
    if (index < team->count)
        team->task(team->context, index, thread);
    return index < team->count;
}

/* Starts with a core that was idle, and keeps it only while no job waits for one. */
static void help(void *argument)
{
    struct team *team = argument;
    has_core = is_helper = true;
    pthread_mutex_lock(&team->lock);
    const unsigned thread = (unsigned)__builtin_ctzll(~team->threads_in_use);
    team->threads_in_use |= UINT64_C(1) << thread;
    pthread_mutex_unlock(&team->lock);

    while (!cores_wanted_before(&team->schedule->scheduler->cores, INFINITY) &&
           run_next_piece(team, thread))
        continue;
    schedule_pause(team->schedule);
    is_helper = false;

    pthread_mutex_lock(&team->lock);
    team->threads_in_use &= ~(UINT64_C(1) << thread);
    team->helpers--;
    pthread_cond_signal(&team->helper_left);
    pthread_mutex_unlock(&team->lock);
}

static void recruit(struct team *team, unsigned threads)
{
    struct scheduler *scheduler = team->schedule->scheduler;
    if (scheduler->cores.idle == 0)
        return;
    const size_t started = team->next_index, left = team->count - MIN(started, team->count);
    pthread_mutex_lock(&team->lock);
    while (team->helpers + 1 < MIN(threads, left) && cores_take_idle(&scheduler->cores)) {
        if (!threads_run(&scheduler->threads, help, team)) {
            cores_give_back(&scheduler->cores);
            break;
        }
        team->helpers++;
    }
    pthread_mutex_unlock(&team->lock);
}

/* A helper may have lent its core in mid-piece and now need this one to finish. */
static void wait_for_helpers(struct team *team)
{
    pthread_mutex_lock(&team->lock);
    const bool pause = team->helpers > 0 && has_core;
    if (pause)
        schedule_pause(team->schedule);
    while (team->helpers > 0)
        pthread_cond_wait(&team->helper_left, &team->lock);
    pthread_mutex_unlock(&team->lock);
    if (pause)
        schedule_resume(team->schedule);
}

static bool parallel(struct work *work, size_t count, unsigned threads, work_task *task,
                     void *context)
{
    struct team team = {
        .schedule = (struct schedule *)work,
        .task = task,
        .context = context,
        .count = count,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .helper_left = PTHREAD_COND_INITIALIZER,
        .threads_in_use = 1,
    };
    do
        recruit(&team, MIN(threads, MAX_THREADS));
    while (run_next_piece(&team, 0));
    wait_for_helpers(&team);
    pthread_cond_destroy(&team.helper_left);
    pthread_mutex_destroy(&team.lock);
    return proceed(work);
}

bool schedule_begin(struct schedule *schedule)
{
    schedule->work.proceed = proceed;
    schedule->work.parallel = parallel;
    schedule->expected = PLANNING_SECONDS;
    schedule->rank = FIRST_RANK;
    schedule->waited = clock_now() - schedule->arrival;
    schedule->next_poll = schedule->arrival + POLL_SECONDS;
    return schedule_resume(schedule);
}
