/* Starts the server, waits for a signal, and drains. */
#include "server/server.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "codec/helper/helper.h"
#include "core/clock.h"
#include "front/engine_options.h"
#include "server/body/upload.h"
#include "server/http/access.h"
#include "server/http/daemon.h"
#include "server/http/listener.h"
#include "server/image/sources.h"
#include "server/pages/metrics.h"
#include "server/reload.h"

#define ABORT_SECONDS 2.0       /* How long aborted jobs have to finish. */
#define LAST_REPLY_SECONDS 0.25 /* How long their 503 replies then have to go out. */
#define DRAIN_POLL_SECONDS 0.01

/* Every thread blocks these. The main thread receives them with sigtimedwait(). */
static sigset_t handled_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

/* Returns SIGTERM or SIGINT, or another number after SIGHUP or `timeout`, which may be NULL. */
static int take_signal(struct service *service, const struct timespec *timeout)
{
    const sigset_t signals = handled_signals();
    const int received = sigtimedwait(&signals, NULL, timeout);
    if (received == SIGHUP)
        reload_files(service);
    return received;
}

static void wait_for_stop_signal(struct service *service)
{
    int received;
    do
        received = take_signal(service, NULL);
    while (received != SIGTERM && received != SIGINT);
}

/* False if SIGINT cut the wait short. SIGTERM does not, since supervisors often send it twice. */
static bool sleep_for(struct service *service, double seconds)
{
    const double until = clock_now() + seconds;
    while (seconds > 0) {
        const struct timespec time = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
        if (take_signal(service, &time) == SIGINT)
            return false;
        seconds = until - clock_now();
    }
    return true;
}

/* Exits without running destructors or exit handlers, for when they would hang or crash. */
static _Noreturn void exit_at_once(const char *why)
{
    log_message(LOG_LEVEL_ERROR, "%s", why);
    log_flush();
    _exit(EXIT_FAILURE);
}

/* False if requests remain after `seconds`, or at SIGINT. */
static bool wait_until_quiet(struct service *service, struct http *http, double seconds)
{
    const double until = clock_now() + seconds;
    while (!http_is_quiet(http))
        if (clock_now() >= until || !sleep_for(service, DRAIN_POLL_SECONDS))
            return false;
    return true;
}

static bool wait_until_resumed(struct service *service, double seconds)
{
    const double until = clock_now() + seconds;
    while (service->suspended > 0 && clock_now() < until)
        sleep_for(service, DRAIN_POLL_SECONDS);
    return service->suspended == 0;
}

static void drain(struct service *service, struct http *http)
{
    const struct settings *settings = service->settings;
    log_message(LOG_LEVEL_INFO, "draining");

    /* Give load balancers time to notice, and their kept-alive connections time to close. */
    service->state = SERVICE_LEAVING;
    sleep_for(service, settings->drain_delay);

    /* A refused connection is the one failure that a proxy can always retry elsewhere. */
    service->state = SERVICE_DRAINING;
    http_stop_listening(http);
    if (!wait_until_quiet(service, http, settings->drain_timeout))
        log_message(LOG_LEVEL_WARN, "stopping with requests unfinished");

    service->state = SERVICE_STOPPING;
    const bool had_jobs = service->suspended > 0;
    engine_abort(service->engine);
    if (!wait_until_resumed(service, ABORT_SECONDS))
        exit_at_once("a job is stuck; exiting without it");
    if (had_jobs)
        wait_until_quiet(service, http, LAST_REPLY_SECONDS);
    http_stop(http);
}

static void on_gpu_lost(void *lost)
{
    *(atomic_bool *)lost = true;
    kill(getpid(), SIGTERM);
}

static struct engine *start_engine(const struct service *service, atomic_bool *gpu_lost,
                                   struct error *error)
{
    struct engine_options options = engine_options_of(service->settings);
    options.on_gpu_lost = on_gpu_lost;
    options.context = gpu_lost;
    return engine_create(&options, error);
}

static int report_failure(const struct error *error)
{
    log_message(LOG_LEVEL_ERROR, "%s", error->detail);
    return error->code == ERROR_BAD_SPEC ? EXIT_BAD_SETTING : EXIT_FAILURE;
}

static int run(struct service *service)
{
    /* HTTP comes first, so that probes are answered while a GPU starts. */
    struct error error;
    struct http *http = http_start(service, &error);
    if (!http)
        return report_failure(&error);
    helper_start_or_warn();
    atomic_bool gpu_lost = false;
    service->engine = start_engine(service, &gpu_lost, &error);
    if (!service->engine) {
        http_stop(http);
        return report_failure(&error);
    }
    service->state = SERVICE_READY;
    log_message(LOG_LEVEL_INFO, "blurd " BLURD_VERSION " is listening on http://%s%s",
                http_address(http),
                access_needs_key(service->access) ? ", for callers with a key or a token" : "");
    if (service->settings->jobs_per_caller && !access_needs_key(service->access))
        log_message(LOG_LEVEL_WARN, "jobs_per_caller has no effect without keys or token secrets");

    wait_for_stop_signal(service);
    drain(service, http);
    /* NVIDIA's libraries abort if they are torn down on a lost device. */
    if (gpu_lost)
        exit_at_once("exiting, since only a new process can use the GPU again");
    /* First, since a fetch's thread runs its job too. */
    sources_destroy(service->sources);
    service->sources = NULL;
    engine_destroy(service->engine);
    log_message(LOG_LEVEL_INFO, "stopped");
    return EXIT_SUCCESS;
}

static bool prepare(struct service *service, struct error *error)
{
    const struct settings *settings = service->settings;
    memory_set_limit(settings->memory - http_memory_share(settings->memory));
    service->max_body = upload_limit(settings->max_body);
    service->metrics = metrics_create(routes, route_count);
    if (!service->metrics)
        return fail_out_of_memory(error);
    service->access = access_create(settings, error);
    service->kernels = service->access ? named_kernels_create(settings->kernels, error) : NULL;
    service->presets =
        service->kernels ? presets_create(settings->presets, service->kernels, error) : NULL;
    if (service->presets)
        service->sources = sources_create(settings, access_needs_key(service->access), error);
    return service->sources && origins_load(&service->origins, settings->cors_origins, error) &&
           proxies_load(&service->proxies, settings->trusted_proxies, error);
}

static int serve(const struct settings *settings)
{
    /* Before any thread starts, so that all inherit the signal mask. */
    const sigset_t signals = handled_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    if (!log_start(settings->log_format, settings->log_level))
        exit_at_once("cannot start the logging thread");

    struct service service = {
        .settings = settings,
        .routes = routes,
        .route_count = route_count,
        .quota = QUOTA_INITIALIZER(settings->jobs_per_caller),
    };
    struct error error;
    const int status = prepare(&service, &error) ? run(&service) : report_failure(&error);
    helper_stop();
    sources_destroy(service.sources);
    access_destroy(service.access);
    origins_free(&service.origins);
    proxies_free(&service.proxies);
    presets_destroy(service.presets);
    named_kernels_destroy(service.kernels);
    metrics_destroy(service.metrics);
    log_flush();
    return status;
}

static int act(const struct settings *settings)
{
    struct error error;
    switch (settings->action) {
    case ACTION_HELP:
        settings_write_help(stdout);
        return EXIT_SUCCESS;
    case ACTION_VERSION:
        puts("blurd " BLURD_VERSION);
        return EXIT_SUCCESS;
    case ACTION_HEALTH_CHECK:
        if (listener_check_health(settings, &error))
            return EXIT_SUCCESS;
        fprintf(stderr, "blurd: %s\n", error.detail);
        return EXIT_FAILURE;
    default:
        return serve(settings);
    }
}

int server_main(char *const *arguments)
{
    struct settings settings;
    struct error error;
    int status = EXIT_BAD_SETTING;
    if (settings_load(&settings, arguments, environ, &error))
        status = act(&settings);
    else
        fprintf(stderr, "blurd: %s (see blurd --help)\n", error.detail);
    settings_free(&settings);
    return status;
}
