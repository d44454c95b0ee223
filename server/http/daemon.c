#include "server/http/daemon.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "config/resources.h"
#include "server/http/handler.h"
#include "server/http/listener.h"

/* The library's buffer, and its records and ours of the connection and its request. */
#define CONNECTION_BYTES (CONNECTION_BUFFER + 4 * KIB)

/* How long after its last reply a kept-alive connection is expected to send again. */
#define QUIET_SECONDS 0.25

enum {
    MOST_THREADS = 8,
    BASE_CONNECTIONS = 384, /* These fit in the 64 MiB that blurd may use beyond `memory`. */
    MOST_CONNECTIONS = 8192,
    SPARE_DESCRIPTORS = 128, /* For the daemons and the GPU driver. */
    PROBE_CONNECTIONS = 16,  /* Kept free of jobs, so that health checks can connect. */
    MOST_CLOSING = 16,       /* Evicted connections that may stay open beyond the limit. */
    RETRY_MILLISECONDS = 10,
};

struct http_thread {
    struct http *http;
    struct MHD_Daemon *daemon;
    atomic_uint connections;
};

struct http {
    struct service *service;
    struct watchdog *watchdog;
    char address[ADDRESS_TEXT_SIZE];
    int listener, stop_event;
    pthread_t acceptor;
    bool accepting;
    unsigned connection_limit, thread_count, last_chosen;
    struct http_thread threads[MOST_THREADS];
};

size_t http_memory_share(size_t memory)
{
    return MIN(memory / 32, (MOST_CONNECTIONS - BASE_CONNECTIONS) * CONNECTION_BYTES);
}

/* Raises the soft limit on descriptors as far as is useful and allowed. */
static unsigned claim_connection_limit(const struct service *service)
{
    const size_t memory = service->settings->memory;
    const rlim_t spare = SPARE_DESCRIPTORS + sources_descriptors(service->sources);
    const rlim_t wanted = BASE_CONNECTIONS + http_memory_share(memory) / CONNECTION_BYTES;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0)
        return BASE_CONNECTIONS;
    const struct rlimit raised = {MIN(wanted + spare, files.rlim_max), files.rlim_max};
    if (raised.rlim_cur > files.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        files = raised;
    return (unsigned)MIN(wanted, files.rlim_cur - MIN(files.rlim_cur / 2, spare));
}

static void on_connection(void *context, struct MHD_Connection *mhd, void **connection,
                          enum MHD_ConnectionNotificationCode event)
{
    struct http_thread *thread = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *connection = handler_open(thread->http->service, thread->http->watchdog, mhd);
    } else {
        handler_close(*connection);
        thread->connections--;
    }
}

/* Uses poll: with epoll, libmicrohttpd 0.9.75 misses a close that arrives together with the last
 * bytes of an unfinished body. */
static bool start_daemon(struct http *http, struct http_thread *thread)
{
    thread->http = http;
    // clang-format off
    thread->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME,
        0, NULL, NULL, handler_continue, NULL,
        MHD_OPTION_URI_LOG_CALLBACK, handler_begin, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, head_leave_escaped, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, handler_end, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, thread,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER,
        MHD_OPTION_CONNECTION_LIMIT, 2U * MOST_CONNECTIONS, /* Never reached: ours is lower. */
        MHD_OPTION_END);
    // clang-format on
    return thread->daemon != NULL;
}

static unsigned count_connections(const struct http *http)
{
    unsigned count = 0;
    for (unsigned i = 0; i < http->thread_count; i++)
        count += http->threads[i].connections;
    return count;
}

/* A connection stays on its thread for life. Left to race for the listening socket, one thread
 * would win most of a burst, so each goes to the thread that has the fewest. */
static struct http_thread *choose_thread(struct http *http)
{
    unsigned best = (http->last_chosen + 1) % http->thread_count;
    for (unsigned i = 0; i < http->thread_count; i++)
        if (http->threads[i].connections < http->threads[best].connections)
            best = i;
    http->last_chosen = best;
    return &http->threads[best];
}

/* False if there was none to take, or no descriptor for it. */
static bool accept_one(struct http *http)
{
    struct sockaddr_storage storage;
    struct sockaddr *peer = (struct sockaddr *)&storage;
    socklen_t size = sizeof storage;
    const int fd = accept4(http->listener, peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return errno == ECONNABORTED;
    struct http_thread *thread = choose_thread(http);
    thread->connections++;
    if (MHD_add_connection(thread->daemon, fd, peer, size) != MHD_YES)
        thread->connections--;
    return true;
}

/* At the limit, a new connection waits in the kernel's backlog unless another can be evicted. */
static bool make_room(struct http *http)
{
    const unsigned count = count_connections(http);
    return count < http->connection_limit || (count < http->connection_limit + MOST_CLOSING &&
                                              watchdog_free_connection(http->watchdog));
}

static void *acceptor_main(void *argument)
{
    struct http *http = argument;
    struct pollfd events[] = {{http->stop_event, POLLIN, 0}, {http->listener, POLLIN, 0}};
    while (!events[0].revents) {
        if (poll(events, COUNT_OF(events), -1) <= 0 || !events[1].revents)
            continue;
        if (!make_room(http) || !accept_one(http))
            poll(events, 1, RETRY_MILLISECONDS);
    }
    return NULL;
}

static bool start_threads(struct http *http)
{
    http->watchdog = watchdog_create(http->service->settings);
    http->stop_event = eventfd(0, EFD_CLOEXEC);
    if (!http->watchdog || http->stop_event < 0)
        return false;
    /* One thread moves about 3 GB a second through sockets. Feeding a GPU takes three. */
    const unsigned cores = resources_detect("").cores, wanted = CLAMP(cores / 2, 2, MOST_THREADS);
    for (; http->thread_count < wanted; http->thread_count++)
        if (!start_daemon(http, &http->threads[http->thread_count]))
            return false;
    http->accepting = pthread_create(&http->acceptor, NULL, acceptor_main, http) == 0;
    if (http->accepting)
        pthread_setname_np(http->acceptor, "blurd-accept");
    return http->accepting;
}

struct http *http_start(struct service *service, struct error *error)
{
    struct http *http = malloc(sizeof *http);
    if (!http) {
        fail_out_of_memory(error);
        return NULL;
    }
    *http = (struct http){
        .service = service,
        .listener = listener_open(service->settings, error),
        .stop_event = -1,
        .connection_limit = claim_connection_limit(service),
    };
    service->most_suspended =
        http->connection_limit - MIN(PROBE_CONNECTIONS, http->connection_limit / 2);
    if (http->listener >= 0) {
        struct sockaddr_storage own = {0};
        socklen_t size = sizeof own;
        getsockname(http->listener, (struct sockaddr *)&own, &size);
        address_describe((struct sockaddr *)&own, http->address);
        if (start_threads(http))
            return http;
        fail(error, ERROR_INTERNAL, "cannot start the HTTP threads");
    }
    http_stop(http);
    return NULL;
}

const char *http_address(const struct http *http)
{
    return http->address;
}

void http_stop_listening(struct http *http)
{
    if (http->accepting) {
        eventfd_write(http->stop_event, 1);
        pthread_join(http->acceptor, NULL);
        http->accepting = false;
        /* Closing resets whatever is still in the backlog. */
        while (count_connections(http) < http->connection_limit && accept_one(http))
            continue;
    }
    if (http->listener >= 0)
        close(http->listener);
    http->listener = -1;
}

bool http_is_quiet(struct http *http)
{
    /* A connection that no thread has picked up yet is unknown to the watchdog, and so busy. */
    const unsigned connections = count_connections(http);
    return watchdog_count_idle(http->watchdog, QUIET_SECONDS) >= connections;
}

void http_stop(struct http *http)
{
    http_stop_listening(http);
    for (unsigned i = 0; i < http->thread_count; i++)
        MHD_stop_daemon(http->threads[i].daemon);
    watchdog_destroy(http->watchdog);
    if (http->stop_event >= 0)
        close(http->stop_event);
    free(http);
}
