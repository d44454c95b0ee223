#include "cli/engines.h"

/* With less work left than this, the CPU would be nearly done before the GPU was ready. */
#define WORTH_A_GPU_SECONDS 2.0

bool engines_start(struct engines *engines, const struct settings *settings, enum backend asked,
                   unsigned most_jobs, struct error *error)
{
    struct engine_options options = engine_options_of(settings);
    options.queue = most_jobs;
    const enum backend forced = settings->backend == BACKEND_AUTO ? asked : settings->backend;
    *engines = (struct engines){.options = options,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .may_try_gpu = forced == BACKEND_AUTO,
                                .tried_gpu = forced == BACKEND_GPU};
    options.backend = forced == BACKEND_GPU ? BACKEND_GPU : BACKEND_CPU;
    if (forced == BACKEND_AUTO)
        options.why_cpu = "a GPU is started only for a long run";
    engines->current = engines->first = engine_create(&options, error);
    return engines->first != NULL;
}

void engines_stop(struct engines *engines)
{
    engine_destroy(engines->first);
}

static void *start_gpu(void *context)
{
    struct engines *engines = context;
    struct error error;
    struct engine *engine = engine_create(&engines->options, &error);
    if (engine && engine_info(engine)->backend == BACKEND_GPU)
        engines->current = engine;
    else
        engine_destroy(engine);
    return NULL;
}

void engines_learn(struct engines *engines, const struct job_result *result, size_t files_left)
{
    pthread_mutex_lock(&engines->lock);
    for (enum stage stage = STAGE_DECODE; stage < STAGE_COUNT; stage++)
        engines->seconds += result->seconds[stage];
    engines->files++;
    const double seconds_left =
        engines->seconds / (double)engines->files * (double)files_left / engines->options.threads;
    if (engines->may_try_gpu && !engines->tried_gpu && seconds_left > WORTH_A_GPU_SECONDS) {
        pthread_t thread;
        engines->tried_gpu = pthread_create(&thread, NULL, start_gpu, engines) == 0;
        if (engines->tried_gpu)
            pthread_detach(thread);
    }
    pthread_mutex_unlock(&engines->lock);
}
