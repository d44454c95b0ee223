#include "server/http/watchdog.h"

#include <math.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "core/clock.h"
#include "server/http/tcp.h"

/* The least time between two passes over the connections. */
#define TICK_SECONDS 0.02

/* A connection idle for less than this may have a request on its way. */
#define SETTLE_SECONDS 0.5

/* A transfer is first checked at this age, which most never reach, and then at this interval. Its
 * rate is measured between two checks, so none is evicted before its second. */
#define FIRST_CHECK_SECONDS 0.2
#define CHECK_SECONDS 1.0

/* Only a slow transfer is evicted for memory. Otherwise, in a long overload, each upload would be
 * cut for a newer one and none would finish. A transfer is slow if it moves under SLOW_RATE bytes a
 * second, or would need over SLOW_SECONDS to move the bytes that it holds in memory. */
#define SLOW_RATE (32.0 * KIB)
#define SLOW_SECONDS 20.0

/* While a slow transfer holds memory, how often to check whether a job is waiting for memory. */
#define SHORTFALL_SECONDS 0.1

enum {
    /* libmicrohttpd reports a request only once its first line is whole. To notice one that never
     * gets so far, an idle socket's byte count is read this many times in each upload_timeout. */
    CHECKS_FOR_FIRST_BYTE = 4,
    /* Bytes that start no request: the CRLF that some clients send after a body, and the FIN. */
    STRAY_BYTES = 3,
};

enum phase { PHASE_IDLE, PHASE_UPLOAD, PHASE_JOB, PHASE_DOWNLOAD, PHASE_COUNT };

struct watch {
    LIST_ENTRY(watch) link;
    struct watchdog *watchdog;
    int fd;
    enum phase phase;
    enum cut cut;
    double since, deadline, next_check;
    uint64_t received_when_idle;

    /* For a transfer. */
    struct upload *body; /* NULL unless a request's upload is under way. */
    size_t held;         /* Bytes of the budget. Once it is cut, they count until watch_end(). */
    double rate;         /* Bytes a second; INFINITY until measured. */
    double checked_at;   /* 0 before the first check. */
    uint64_t moved;      /* The socket's total at that time. */

    SLIST_ENTRY(watch) waking_link;
    void (*wake)(void *context);
    void *context;
};

struct watchdog {
    pthread_t thread;
    double timeouts[PHASE_COUNT];
    /* Guards all below, and every watch. Taken before an upload's lock and the budget's. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    LIST_HEAD(, watch) watches;
    SLIST_HEAD(, watch) waking;
    size_t releasing; /* Bytes of the budget that connections which were cut have yet to free. */
    double wakes_at;
    bool stopping;
};

/* Every static function but watchdog_main() and enter() expects the lock. */

static void cut(struct watch *watch, enum cut why)
{
    tcp_shut_down(watch->fd, watch->phase == PHASE_DOWNLOAD);
    watch->cut = why;
    watch->next_check = INFINITY;
    watch->watchdog->releasing += watch->held;
}

static void wake_by(struct watchdog *watchdog, double when)
{
    if (when < watchdog->wakes_at) {
        watchdog->wakes_at = when;
        pthread_cond_signal(&watchdog->changed);
    }
}

static void schedule_check(struct watch *watch, double now)
{
    double interval = watch->checked_at > 0 ? CHECK_SECONDS : FIRST_CHECK_SECONDS;
    if (watch->phase == PHASE_IDLE)
        interval = watch->watchdog->timeouts[PHASE_UPLOAD] / CHECKS_FOR_FIRST_BYTE;
    if (watch->phase == PHASE_JOB)
        interval = INFINITY;
    watch->next_check = fmin(watch->deadline, now + interval);
    wake_by(watch->watchdog, watch->next_check);
}

static void set_phase(struct watch *watch, enum phase phase, double now)
{
    watch->phase = phase;
    watch->since = now;
    watch->deadline = now + watch->watchdog->timeouts[phase];
    watch->rate = INFINITY;
    watch->checked_at = 0;
    schedule_check(watch, now);
}

static bool has_new_bytes(const struct watch *watch)
{
    return tcp_totals(watch->fd).received > watch->received_when_idle + STRAY_BYTES;
}

static void measure_transfer(struct watch *watch, double now)
{
    const struct tcp_totals totals = tcp_totals(watch->fd);
    const uint64_t moved = watch->phase == PHASE_UPLOAD ? totals.received : totals.delivered;
    if (watch->body)
        watch->held = upload_trim(watch->body);
    /* gVisor leaves the totals at 0. A transfer cannot have moved more than it holds, so that gives
     * the most that its average rate can be. A stalled one then counts as slow after SLOW_SECONDS.
     */
    if (watch->checked_at > 0)
        watch->rate = totals.received == 0
                          ? (double)watch->held / (now - watch->since)
                          : (double)(moved - watch->moved) / (now - watch->checked_at);
    watch->moved = moved;
    watch->checked_at = now;
}

static void check(struct watch *watch, double now)
{
    if (watch->phase == PHASE_IDLE && has_new_bytes(watch)) {
        set_phase(watch, PHASE_UPLOAD, now);
    } else if (now >= watch->deadline) {
        cut(watch, CUT_TIMEOUT);
    } else {
        if (watch->phase != PHASE_IDLE)
            measure_transfer(watch, now);
        schedule_check(watch, now);
    }
}

static bool is_measured(const struct watch *watch)
{
    return !watch->cut && isfinite(watch->rate);
}

static bool holds_memory_slowly(const struct watch *watch)
{
    return !watch->cut && watch->held > 0 &&
           watch->rate < fmax(SLOW_RATE, (double)watch->held / SLOW_SECONDS);
}

/* At equal rates, as when both are stalled, the larger counts as slower, and then the older. */
static bool is_slower(const struct watch *a, const struct watch *b)
{
    if (a->rate != b->rate)
        return a->rate < b->rate;
    return a->held != b->held ? a->held > b->held : a->since < b->since;
}

static struct watch *slowest(struct watchdog *watchdog, bool (*eligible)(const struct watch *))
{
    struct watch *watch, *found = NULL;
    LIST_FOREACH (watch, &watchdog->watches, link)
        if (eligible(watch) && (!found || is_slower(watch, found)))
            found = watch;
    return found;
}

static struct watch *longest_idle(struct watchdog *watchdog)
{
    double oldest_since = clock_now() - SETTLE_SECONDS;
    struct watch *watch, *found = NULL;
    LIST_FOREACH (watch, &watchdog->watches, link) {
        if (watch->phase == PHASE_IDLE && !watch->cut && watch->since < oldest_since) {
            found = watch;
            oldest_since = watch->since;
        }
    }
    return found;
}

static void evict_for_memory(struct watchdog *watchdog, size_t bytes, double below_rate)
{
    while (watchdog->releasing < bytes) {
        struct watch *victim = slowest(watchdog, holds_memory_slowly);
        if (!victim || victim->rate >= below_rate)
            return;
        cut(victim, CUT_EVICTED);
    }
}

/* Returns when the next pass is due. */
static double check_all(struct watchdog *watchdog, double now)
{
    double due = INFINITY;
    bool can_evict = false;
    struct watch *watch;
    LIST_FOREACH (watch, &watchdog->watches, link) {
        if (watch->next_check <= now)
            check(watch, now);
        due = fmin(due, watch->next_check);
        can_evict |= holds_memory_slowly(watch);
    }
    if (!can_evict)
        return due;
    evict_for_memory(watchdog, memory_shortfall(), INFINITY);
    return fmin(due, now + SHORTFALL_SECONDS);
}

/* Drops the lock for each call, since wake() may take libmicrohttpd's. */
static void wake_waiting(struct watchdog *watchdog)
{
    struct watch *watch = SLIST_FIRST(&watchdog->waking);
    SLIST_INIT(&watchdog->waking);
    while (watch) {
        const struct watch copy = *watch; /* It may end as soon as it is woken. */
        pthread_mutex_unlock(&watchdog->lock);
        copy.wake(copy.context);
        pthread_mutex_lock(&watchdog->lock);
        watch = SLIST_NEXT(&copy, waking_link);
    }
}

static void *watchdog_main(void *argument)
{
    struct watchdog *watchdog = argument;
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->stopping) {
        const double now = clock_now();
        if (now >= watchdog->wakes_at) {
            watchdog->wakes_at = fmax(check_all(watchdog, now), now + TICK_SECONDS);
            wake_waiting(watchdog);
        } else if (isinf(watchdog->wakes_at)) {
            pthread_cond_wait(&watchdog->changed, &watchdog->lock);
        } else {
            clock_wait_until(&watchdog->changed, &watchdog->lock, watchdog->wakes_at);
        }
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

struct watchdog *watchdog_create(const struct settings *settings)
{
    struct watchdog *watchdog = malloc(sizeof *watchdog);
    if (!watchdog)
        return NULL;
    *watchdog = (struct watchdog){
        .timeouts = {[PHASE_IDLE] = settings->idle_timeout,
                     [PHASE_UPLOAD] = settings->upload_timeout,
                     [PHASE_JOB] = INFINITY,
                     [PHASE_DOWNLOAD] = settings->download_timeout},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wakes_at = INFINITY,
    };
    clock_cond_init(&watchdog->changed);
    if (pthread_create(&watchdog->thread, NULL, watchdog_main, watchdog) != 0) {
        free(watchdog);
        return NULL;
    }
    pthread_setname_np(watchdog->thread, "blurd-watchdog");
    return watchdog;
}

void watchdog_destroy(struct watchdog *watchdog)
{
    if (!watchdog)
        return;
    pthread_mutex_lock(&watchdog->lock);
    watchdog->stopping = true;
    pthread_cond_signal(&watchdog->changed);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
    pthread_cond_destroy(&watchdog->changed);
    free(watchdog);
}

unsigned watchdog_count_idle(struct watchdog *watchdog, double seconds)
{
    const double settled = clock_now() - seconds;
    unsigned count = 0;
    pthread_mutex_lock(&watchdog->lock);
    const struct watch *watch;
    LIST_FOREACH (watch, &watchdog->watches, link)
        count += watch->phase == PHASE_IDLE && watch->since <= settled;
    pthread_mutex_unlock(&watchdog->lock);
    return count;
}

bool watchdog_free_connection(struct watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    struct watch *victim = longest_idle(watchdog);
    if (!victim)
        victim = slowest(watchdog, is_measured);
    if (victim)
        cut(victim, CUT_EVICTED);
    pthread_mutex_unlock(&watchdog->lock);
    return victim != NULL;
}

size_t watchdog_evictable_bytes(struct watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    size_t bytes = watchdog->releasing;
    const struct watch *watch;
    LIST_FOREACH (watch, &watchdog->watches, link)
        bytes += holds_memory_slowly(watch) ? watch->held : 0;
    pthread_mutex_unlock(&watchdog->lock);
    return bytes;
}

struct watch *watch_begin(struct watchdog *watchdog, int fd)
{
    struct watch *watch = malloc(sizeof *watch);
    if (!watch)
        return NULL;
    *watch = (struct watch){.watchdog = watchdog, .fd = fd};
    pthread_mutex_lock(&watchdog->lock);
    LIST_INSERT_HEAD(&watchdog->watches, watch, link);
    set_phase(watch, PHASE_IDLE, clock_now());
    pthread_mutex_unlock(&watchdog->lock);
    return watch;
}

void watch_end(struct watch *watch)
{
    pthread_mutex_lock(&watch->watchdog->lock);
    LIST_REMOVE(watch, link);
    if (watch->cut)
        watch->watchdog->releasing -= watch->held;
    pthread_mutex_unlock(&watch->watchdog->lock);
    free(watch);
}

static void enter(struct watch *watch, enum phase phase, struct upload *body, size_t held)
{
    const uint64_t received = phase == PHASE_IDLE ? tcp_totals(watch->fd).received : 0;
    pthread_mutex_lock(&watch->watchdog->lock);
    watch->received_when_idle = received;
    watch->body = body;
    if (!watch->cut) {
        watch->held = held;
        /* check() may have begun the upload already, at the request's first bytes. */
        if (phase != watch->phase)
            set_phase(watch, phase, clock_now());
    }
    pthread_mutex_unlock(&watch->watchdog->lock);
}

void watch_upload(struct watch *watch, struct upload *body)
{
    enter(watch, PHASE_UPLOAD, body, 0);
}

void watch_job(struct watch *watch)
{
    enter(watch, PHASE_JOB, NULL, 0);
}

void watch_download(struct watch *watch, size_t held)
{
    enter(watch, PHASE_DOWNLOAD, NULL, held);
}

void watch_idle(struct watch *watch)
{
    enter(watch, PHASE_IDLE, NULL, 0);
}

bool watch_free_memory(struct watch *watch, size_t bytes)
{
    struct watchdog *watchdog = watch->watchdog;
    pthread_mutex_lock(&watchdog->lock);
    if (!watch->cut)
        evict_for_memory(watchdog, bytes, watch->rate);
    const bool coming = !watch->cut && watchdog->releasing > 0;
    pthread_mutex_unlock(&watchdog->lock);
    return coming;
}

void watch_wake_soon(struct watch *watch, void (*wake)(void *), void *context)
{
    struct watchdog *watchdog = watch->watchdog;
    pthread_mutex_lock(&watchdog->lock);
    watch->wake = wake;
    watch->context = context;
    SLIST_INSERT_HEAD(&watchdog->waking, watch, waking_link);
    wake_by(watchdog, clock_now() + TICK_SECONDS);
    pthread_mutex_unlock(&watchdog->lock);
}

enum cut watch_cut(struct watch *watch)
{
    pthread_mutex_lock(&watch->watchdog->lock);
    const enum cut why = watch->cut;
    pthread_mutex_unlock(&watch->watchdog->lock);
    return why;
}

bool watch_has_new_bytes(struct watch *watch)
{
    pthread_mutex_lock(&watch->watchdog->lock);
    const bool has = has_new_bytes(watch);
    pthread_mutex_unlock(&watch->watchdog->lock);
    return has;
}
