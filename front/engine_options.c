#include "front/engine_options.h"

struct engine_options engine_options_of(const struct settings *settings)
{
    return (struct engine_options){
        .backend = settings->backend,
        .gpu_device = (int)settings->gpu_device,
        .gpu_memory = settings->gpu_memory,
        .threads = (unsigned)settings->threads,
        .queue = (unsigned)settings->queue,
        .deadline = settings->deadline,
        .models = settings->models,
    };
}
