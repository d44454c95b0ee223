#include "server/http/watchdog.h"

#include <linux/tcp.h>
#include <math.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "core/clock.h"

/* Deadlines this close together share one pass over the connections. */
#define TICK_SECONDS 0.02

/* A connection idle for less than this may have a request on its way. */
#define SETTLE_SECONDS 0.5

/* At the connection limit, an upload this old gives way, or stalled ones could shut out probes. */
#define SLOW_UPLOAD_SECONDS 2.0

/* libmicrohttpd reports a request only once its first line is whole. To notice one that never
 * gets so far, an idle socket's byte count is read this many times in each upload_timeout. */
enum { LOOKS_FOR_FIRST_BYTE = 4 };

struct watch {
    LIST_ENTRY(watch) link;
    struct watchdog *watchdog;
    int fd;
    enum phase phase;
    double since, deadline, next_look;
    uint64_t received_when_idle, requests;
    bool cut;
};

struct watchdog {
    pthread_t thread;
    double timeouts[PHASE_DOWNLOAD + 1];
    pthread_mutex_t lock; /* Guards all below, and every watch. */
    pthread_cond_t changed;
    LIST_HEAD(, watch) watches;
    double wakes_at;
    bool stopping;
};

static uint64_t bytes_received(int fd)
{
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
    return info.tcpi_bytes_received;
}

static void cut(struct watch *watch)
{
    /* Otherwise the kernel would go on holding the unread reply after the close. */
    const struct linger reset = {.l_onoff = 1, .l_linger = 0};
    if (watch->phase == PHASE_DOWNLOAD)
        setsockopt(watch->fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    shutdown(watch->fd, SHUT_RDWR);
    watch->cut = true;
    watch->deadline = watch->next_look = INFINITY;
}

static void schedule(struct watch *watch, double now)
{
    struct watchdog *watchdog = watch->watchdog;
    watch->next_look = watch->deadline;
    if (watch->phase == PHASE_IDLE)
        watch->next_look =
            fmin(watch->deadline, now + watchdog->timeouts[PHASE_UPLOAD] / LOOKS_FOR_FIRST_BYTE);
    if (watch->next_look < watchdog->wakes_at) {
        watchdog->wakes_at = watch->next_look;
        pthread_cond_signal(&watchdog->changed);
    }
}

static void set_phase(struct watch *watch, enum phase phase, double now)
{
    watch->phase = phase;
    watch->since = now;
    watch->deadline = now + watch->watchdog->timeouts[phase];
    schedule(watch, now);
}

static void look_at(struct watch *watch, double now)
{
    if (watch->phase == PHASE_IDLE && bytes_received(watch->fd) > watch->received_when_idle)
        set_phase(watch, PHASE_UPLOAD, now);
    else if (now >= watch->deadline)
        cut(watch);
    else
        schedule(watch, now);
}

static void *watchdog_main(void *argument)
{
    struct watchdog *watchdog = argument;
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->stopping) {
        const double now = clock_now();
        double earliest = INFINITY;
        struct watch *watch;
        LIST_FOREACH (watch, &watchdog->watches, link) {
            if (watch->next_look <= now)
                look_at(watch, now);
            earliest = fmin(earliest, watch->next_look);
        }
        watchdog->wakes_at = fmax(earliest, now + TICK_SECONDS);
        if (isinf(watchdog->wakes_at))
            pthread_cond_wait(&watchdog->changed, &watchdog->lock);
        else
            clock_wait_until(&watchdog->changed, &watchdog->lock, watchdog->wakes_at);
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

/* Expects the lock. */
static struct watch *oldest_in(struct watchdog *watchdog, enum phase phase, double least_seconds)
{
    double oldest_since = clock_now() - least_seconds;
    struct watch *watch, *oldest = NULL;
    LIST_FOREACH (watch, &watchdog->watches, link) {
        if (watch->phase == phase && !watch->cut && watch->since < oldest_since) {
            oldest = watch;
            oldest_since = watch->since;
        }
    }
    return oldest;
}

bool watchdog_make_room(struct watchdog *watchdog)
{
    pthread_mutex_lock(&watchdog->lock);
    struct watch *oldest = oldest_in(watchdog, PHASE_IDLE, SETTLE_SECONDS);
    if (!oldest)
        oldest = oldest_in(watchdog, PHASE_UPLOAD, SLOW_UPLOAD_SECONDS);
    if (oldest)
        cut(oldest);
    pthread_mutex_unlock(&watchdog->lock);
    return oldest != NULL;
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
    pthread_mutex_unlock(&watch->watchdog->lock);
    free(watch);
}

void watch_enter(struct watch *watch, enum phase phase)
{
    const uint64_t received = phase == PHASE_IDLE ? bytes_received(watch->fd) : 0;
    pthread_mutex_lock(&watch->watchdog->lock);
    watch->received_when_idle = received;
    watch->requests += phase == PHASE_UPLOAD;
    if (phase != watch->phase)
        set_phase(watch, phase, clock_now());
    pthread_mutex_unlock(&watch->watchdog->lock);
}

bool watch_was_cut(struct watch *watch)
{
    pthread_mutex_lock(&watch->watchdog->lock);
    const bool was_cut = watch->cut;
    pthread_mutex_unlock(&watch->watchdog->lock);
    return was_cut;
}

uint64_t watch_requests(const struct watch *watch)
{
    return watch->requests;
}
