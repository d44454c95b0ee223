#include "server/pages/metrics.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "core/log.h"
#include "server/image/sources.h"

enum { BACKEND_COUNT = BACKEND_CPU + 1 };

/* Any other status is counted as the last. */
static const unsigned statuses[] = {200, 204, 304, 400, 401, 403, 404, 405, 408, 413, 414,
                                    415, 422, 429, 431, 499, 501, 502, 503, 504, 505, 500};

static const double bucket_seconds[] = {0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1,
                                        0.25,   0.5,   1,      2.5,   5,    10,    30,   60};

struct histogram {
    _Atomic uint64_t counts[COUNT_OF(bucket_seconds) + 1]; /* Not cumulative. */
    _Atomic uint64_t microseconds;
};

struct route_metrics {
    _Atomic uint64_t requests[COUNT_OF(statuses)][BACKEND_COUNT];
    struct histogram duration;
};

struct caller_metrics {
    char name[LONGEST_CALLER_NAME + 1]; /* First, so that tfind() can take a bare name. */
    uint64_t requests[COUNT_OF(statuses)];
};

struct metrics {
    pthread_mutex_t callers_lock;
    void *callers; /* A tsearch() tree. Names outlive their keys, so no counter restarts. */
    const struct route *table;
    size_t route_count;
    _Atomic uint64_t evictions, failed_reloads;
    struct histogram stages[STAGE_COUNT], fetches;
    struct route_metrics routes[]; /* One for each route, then one for all other paths. */
};

struct metrics *metrics_create(const struct route *table, size_t count)
{
    struct metrics *metrics = calloc(1, sizeof *metrics + (count + 1) * sizeof *metrics->routes);
    if (metrics) {
        pthread_mutex_init(&metrics->callers_lock, NULL);
        metrics->table = table;
        metrics->route_count = count;
    }
    return metrics;
}

void metrics_destroy(struct metrics *metrics)
{
    if (metrics)
        tdestroy(metrics->callers, free);
    free(metrics);
}

static void observe(struct histogram *histogram, double seconds)
{
    size_t bucket = 0;
    while (bucket < COUNT_OF(bucket_seconds) && seconds > bucket_seconds[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->microseconds += (uint64_t)(MAX(seconds, 0) * 1e6);
}

static size_t status_index(unsigned status)
{
    size_t index = 0;
    while (index + 1 < COUNT_OF(statuses) && statuses[index] != status)
        index++;
    return index;
}

void metrics_record(struct metrics *metrics, size_t route, unsigned status, double seconds,
                    const struct job_result *result)
{
    struct route_metrics *own = &metrics->routes[route];
    own->requests[status_index(status)][result->backend]++;
    observe(&own->duration, seconds);
    if (result->file_count > 0 && result->error.code == ERROR_NONE)
        for (size_t stage = 0; stage < STAGE_COUNT; stage++)
            observe(&metrics->stages[stage], result->seconds[stage]);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Adds the name if it is new. NULL without memory. */
static struct caller_metrics *find_caller(struct metrics *metrics, const char *name)
{
    struct caller_metrics *const *found = tfind(name, &metrics->callers, compare_names);
    if (found)
        return *found;
    struct caller_metrics *added = calloc(1, sizeof *added);
    if (!added)
        return NULL;
    snprintf(added->name, sizeof added->name, "%s", name);
    if (tsearch(added, &metrics->callers, compare_names))
        return added;
    free(added);
    return NULL;
}

void metrics_record_caller(struct metrics *metrics, const struct caller *caller, unsigned status)
{
    if (caller->id.kind == CALLER_UNKNOWN)
        return;
    pthread_mutex_lock(&metrics->callers_lock);
    struct caller_metrics *own = find_caller(metrics, caller->name[0] ? caller->name : "unnamed");
    if (own)
        own->requests[status_index(status)]++;
    pthread_mutex_unlock(&metrics->callers_lock);
}

void metrics_record_fetch(struct metrics *metrics, double seconds)
{
    observe(&metrics->fetches, seconds);
}

void metrics_count_eviction(struct metrics *metrics)
{
    metrics->evictions++;
}

void metrics_count_failed_reload(struct metrics *metrics)
{
    metrics->failed_reloads++;
}

static const char *route_label(const struct metrics *metrics, size_t route)
{
    return route < metrics->route_count ? metrics->table[route].path : "other";
}

static void write_heading(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

static void write_histogram(FILE *out, const char *name, const char *label, const char *value,
                            const struct histogram *histogram)
{
    uint64_t count = 0;
    for (size_t i = 0; i < COUNT_OF(histogram->counts); i++) {
        char bound[16] = "+Inf";
        if (i < COUNT_OF(bucket_seconds))
            snprintf(bound, sizeof bound, "%g", bucket_seconds[i]);
        count += histogram->counts[i];
        fprintf(out, "%s_bucket{%s=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, label, value, bound,
                count);
    }
    fprintf(out, "%s_sum{%s=\"%s\"} %.6f\n", name, label, value,
            (double)histogram->microseconds * 1e-6);
    fprintf(out, "%s_count{%s=\"%s\"} %" PRIu64 "\n", name, label, value, count);
}

static void write_requests(FILE *out, const struct metrics *metrics)
{
    const char *name = "blurd_requests_total";
    write_heading(out, name, "counter", "Requests, by route, HTTP status and back end.");
    for (size_t route = 0; route <= metrics->route_count; route++) {
        for (size_t status = 0; status < COUNT_OF(statuses); status++) {
            for (int backend = 0; backend < BACKEND_COUNT; backend++) {
                const uint64_t count = metrics->routes[route].requests[status][backend];
                if (count)
                    fprintf(out, "%s{route=\"%s\",code=\"%u\",backend=\"%s\"} %" PRIu64 "\n", name,
                            route_label(metrics, route), statuses[status], backend_name(backend),
                            count);
            }
        }
    }
}

static void write_caller(const void *node, VISIT visit, void *out)
{
    if (visit != postorder && visit != leaf) /* These two come once for each node, by name. */
        return;
    const struct caller_metrics *caller = *(const struct caller_metrics *const *)node;
    for (size_t status = 0; status < COUNT_OF(statuses); status++)
        if (caller->requests[status])
            fprintf(out, "blurd_caller_requests_total{caller=\"%s\",code=\"%u\"} %" PRIu64 "\n",
                    caller->name, statuses[status], caller->requests[status]);
}

static void write_callers(FILE *out, struct metrics *metrics)
{
    write_heading(out, "blurd_caller_requests_total", "counter",
                  "Requests with a valid key or token, by its name and HTTP status.");
    pthread_mutex_lock(&metrics->callers_lock);
    twalk_r(metrics->callers, write_caller, out);
    pthread_mutex_unlock(&metrics->callers_lock);
}

static void write_durations(FILE *out, const struct metrics *metrics, bool has_sources)
{
    const char *name = "blurd_request_duration_seconds";
    write_heading(out, name, "histogram", "Time from a request's first line to its reply's start.");
    for (size_t route = 0; route <= metrics->route_count; route++)
        write_histogram(out, name, "route", route_label(metrics, route),
                        &metrics->routes[route].duration);

    name = "blurd_stage_duration_seconds";
    write_heading(out, name, "histogram",
                  "Time in every fetch, and in each stage of the jobs that succeeded.");
    if (has_sources)
        write_histogram(out, name, "stage", "fetch", &metrics->fetches);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        write_histogram(out, name, "stage", stage_name(stage), &metrics->stages[stage]);
}

static void write_sources(FILE *out, const struct sources *sources)
{
    static const char *const outcomes[FETCH_OUTCOME_COUNT] = {"read", "unchanged", "missing",
                                                              "failed", "refused"};
    const struct named_source *const first = sources->items, *const end = first + sources->count;
    const char *name = "blurd_fetches_total";
    write_heading(out, name, "counter", "Fetches that have ended, by source and outcome.");
    for (const struct named_source *source = first; source < end; source++)
        for (size_t i = 0; i < FETCH_OUTCOME_COUNT; i++)
            fprintf(out, "%s{source=\"%s\",outcome=\"%s\"} %" PRIu64 "\n", name, source->name,
                    outcomes[i], (uint64_t)source->outcomes[i]);

    name = "blurd_fetched_bytes_total";
    write_heading(out, name, "counter", "Bytes read from each source.");
    for (const struct named_source *source = first; source < end; source++)
        fprintf(out, "%s{source=\"%s\"} %" PRIu64 "\n", name, source->name,
                (uint64_t)source->bytes_read);

    name = "blurd_fetches_in_hand";
    write_heading(out, name, "gauge", "Fetches that run, or wait for their turn.");
    for (const struct named_source *source = first; source < end; source++)
        fprintf(out, "%s{source=\"%s\"} %zu\n", name, source->name, (size_t)source->fetches);
}

static void write_values(FILE *out, const struct metrics *metrics,
                         const struct engine_status *engine)
{
    const struct {
        const char *name, *type;
        uint64_t value;
        const char *help;
    } values[] = {
        {"blurd_jobs_queued", "gauge", engine->jobs_queued, "Jobs that wait for their turn."},
        {"blurd_jobs_running", "gauge", engine->jobs_running, "Jobs at work."},
        {"blurd_memory_reserved_bytes", "gauge", memory_reserved(),
         "Memory held for uploads, pixels and unsent replies."},
        {"blurd_memory_limit_bytes", "gauge", memory_limit(), "The most that can be reserved."},
        {"blurd_pixels_total", "counter", engine->pixels, "Pixels processed."},
        {"blurd_mask_slot_hits_total", "counter", engine->mask_slot_hits,
         "Masks that were already on the GPU."},
        {"blurd_mask_slot_misses_total", "counter", engine->mask_slot_misses,
         "Masks that had to be copied to the GPU."},
        {"blurd_gpu_fallbacks_total", "counter", engine->gpu_fallbacks,
         "Jobs meant for the GPU that ran on the CPU."},
        {"blurd_transfers_evicted_total", "counter", metrics->evictions,
         "Slow uploads and downloads that were cut off to free memory or a connection."},
        {"blurd_reload_failures_total", "counter", metrics->failed_reloads,
         "Files that SIGHUP found broken, and whose old contents stayed."},
        {"blurd_log_lines_dropped_total", "counter", log_dropped_lines(),
         "Log lines that standard error did not take."},
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        write_heading(out, values[i].name, values[i].type, values[i].help);
        fprintf(out, "%s %" PRIu64 "\n", values[i].name, values[i].value);
    }
    write_heading(out, "blurd_gpu_busy_seconds_total", "counter",
                  "Time in which the GPU had work, from any number of jobs.");
    fprintf(out, "blurd_gpu_busy_seconds_total %.6f\n", engine->gpu_busy_seconds);
    write_heading(out, "blurd_build_info", "gauge", "Always 1; the label gives the version.");
    fputs("blurd_build_info{version=\"" BLURD_VERSION "\"} 1\n", out);
}

void metrics_write(struct metrics *metrics, const struct engine_status *engine,
                   const struct sources *sources, FILE *out)
{
    write_requests(out, metrics);
    write_callers(out, metrics);
    write_durations(out, metrics, sources->count > 0);
    write_sources(out, sources);
    write_values(out, metrics, engine);
}
