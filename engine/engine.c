#include "engine/engine.h"

#include <stdlib.h>

#include "core/clock.h"
#include "core/log.h"
#include "core/simd.h"
#include "engine/job.h"
#include "engine/parallel.h"

/* Work stops within a second of its deadline, so a job this late is not coming back. */
#define STUCK_SECONDS 5.0

struct ticket {
    struct roster_entry entry;
    struct engine *engine;
    struct job_client client;
    struct account account;
};

struct engine {
    struct job_context shared;
    struct scheduler scheduler;
    struct engine_info info;
};

void engine_prepare_process(void)
{
    memory_prepare_process();
    gpu_prepare_process();
}

static bool choose_backend(struct engine *engine, struct error *error)
{
    const struct engine_options *options = &engine->shared.options;
    struct error why = {.detail = "the backend setting is cpu"};
    struct gpu *gpu = options->backend == BACKEND_CPU
                          ? NULL
                          : gpu_open(options->gpu_device, options->gpu_memory, &why);
    if (!gpu && options->backend == BACKEND_GPU)
        return fail(error, ERROR_GPU_UNAVAILABLE, "backend is gpu, but %s", why.detail);

    struct engine_info *info = &engine->info;
    engine->shared.gpu = gpu;
    info->backend = gpu ? BACKEND_GPU : BACKEND_CPU;
    info->device = gpu ? gpu->name : simd_name(simd_best());
    info->jpeg_decoder = gpu ? "device" : "host";
    info->gpu_memory = gpu ? gpu->memory : 0;
    if (gpu)
        log_message(LOG_LEVEL_INFO, "using the GPU (%s) with %zu MiB of buffers", info->device,
                    info->gpu_memory / MIB);
    else
        log_message(LOG_LEVEL_INFO, "using the CPU (%s) because %s", info->device,
                    options->why_cpu ? options->why_cpu : why.detail);
    return true;
}

struct engine *engine_create(const struct engine_options *options, struct error *error)
{
    struct engine *engine = calloc(1, sizeof *engine);
    if (!engine) {
        fail_out_of_memory(error);
        return NULL;
    }
    engine->shared.options = *options;
    if (!choose_backend(engine, error)) {
        free(engine);
        return NULL;
    }
    engine->shared.roster = (struct roster){.lock = PTHREAD_MUTEX_INITIALIZER,
                                            .limit = options->threads + options->queue};
    pthread_mutex_init(&engine->shared.forecast.lock, NULL);
    cores_init(&engine->scheduler.cores, options->threads);
    threads_init(&engine->scheduler.threads);
    if (networks_open(&engine->shared.networks, options->models, engine->shared.gpu, error))
        return engine;
    engine_destroy(engine);
    return NULL;
}

void engine_abort(struct engine *engine)
{
    roster_close(&engine->shared.roster);
}

void engine_destroy(struct engine *engine)
{
    if (!engine)
        return;
    threads_destroy(&engine->scheduler.threads);
    if (engine->shared.gpu)
        engine->shared.gpu->close(engine->shared.gpu);
    networks_close(&engine->shared.networks);
    free(engine);
}

static void explain_stop(const struct ticket *ticket, struct error *error)
{
    const enum error_code reason = ticket->entry.schedule.stop_reason;
    if (reason == ERROR_DEADLINE_EXCEEDED)
        fail(error, ERROR_DEADLINE_EXCEEDED,
             "the work was not done within the deadline of %g s; try a smaller image or a "
             "lighter filter",
             ticket->engine->shared.options.deadline);
    else if (reason == ERROR_DRAINING)
        fail_draining(error);
    else if (reason == ERROR_OVERLOADED)
        fail_too_busy(error);
}

struct work *ticket_begin(struct ticket *ticket, size_t held_bytes, struct error *error)
{
    struct schedule *schedule = &ticket->entry.schedule;
    ticket->account.brought = held_bytes;
    return schedule_begin(schedule) || fail_stopped(error) ? &schedule->work : NULL;
}

void ticket_run(struct ticket *ticket, const struct job_input *input, struct job_result *result)
{
    job_run(&ticket->engine->shared, input, &ticket->entry.schedule, result);
}

void ticket_end(struct ticket *ticket, struct job_result *result)
{
    size_t file_bytes = 0;
    for (int i = 0; i < result->file_count; i++)
        file_bytes += result->files[i].bytes.size;
    result->lacked_memory = ticket->account.was_refused;
    account_close(&ticket->account, file_bytes);
    schedule_end(&ticket->entry.schedule);
    if (result->error.code == ERROR_STOPPED)
        explain_stop(ticket, &result->error);
    roster_remove(&ticket->engine->shared.roster, &ticket->entry);
    free(ticket);
}

static void serve_ticket(void *argument)
{
    struct ticket *ticket = argument;
    ticket->client.serve(ticket, ticket->client.context);
}

static struct ticket *issue_ticket(struct engine *engine, const struct job_client *client,
                                   struct error *error)
{
    struct ticket *ticket = calloc(1, sizeof *ticket);
    if (!ticket) {
        fail_out_of_memory(error);
        return NULL;
    }
    ticket->engine = engine;
    ticket->client = *client;
    struct schedule *schedule = &ticket->entry.schedule;
    schedule->work =
        (struct work){.threads = 1, .parallel = parallel_run, .account = &ticket->account};
    schedule->scheduler = &engine->scheduler;
    schedule->has_left = client->has_left;
    schedule->context = client->context;
    schedule->arrival = clock_now();
    schedule->deadline =
        schedule->arrival + engine->shared.options.deadline - client->spent_seconds;
    schedule->waiting = true;

    if (roster_add(&engine->shared.roster, &ticket->entry, error))
        return ticket;
    free(ticket);
    return NULL;
}

bool engine_submit(struct engine *engine, const struct job_client *client, struct error *error)
{
    struct ticket *ticket = issue_ticket(engine, client, error);
    if (!ticket)
        return false;
    if (threads_run(&engine->scheduler.threads, serve_ticket, ticket))
        return true;
    roster_remove(&engine->shared.roster, &ticket->entry);
    free(ticket);
    return fail(error, ERROR_OVERLOADED, "blurd can start no more threads; try again shortly");
}

bool engine_run(struct engine *engine, const struct job_client *client, struct error *error)
{
    struct ticket *ticket = issue_ticket(engine, client, error);
    if (!ticket)
        return false;
    serve_ticket(ticket);
    return true;
}

struct engine_status engine_status(struct engine *engine)
{
    struct job_context *shared = &engine->shared;
    const struct roster_count jobs = roster_count(&shared->roster);
    struct engine_status status = {
        .health = clock_now() > jobs.earliest_deadline + STUCK_SECONDS ? ENGINE_STUCK
                  : shared->gpu_lost                                   ? ENGINE_GPU_LOST
                                                                       : ENGINE_HEALTHY,
        .full = jobs.full,
        .jobs_queued = jobs.waiting,
        .jobs_running = jobs.running,
        .pixels = shared->pixels,
        .gpu_fallbacks = shared->gpu_fallbacks,
    };
    if (shared->gpu) {
        shared->gpu->count_mask_slots(&status.mask_slot_hits, &status.mask_slot_misses);
        status.gpu_busy_seconds = shared->gpu->busy_seconds(shared->gpu);
    }
    return status;
}

const struct engine_info *engine_info(const struct engine *engine)
{
    return &engine->info;
}

bool engine_finds(struct engine *engine, enum find_target target)
{
    return networks_get(&engine->shared.networks, target, &(struct error){0}) != NULL;
}
