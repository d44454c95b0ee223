/* One job's way from upload to file. Everything here runs on the job's own thread. */
#pragma once

#include "engine/engine.h"
#include "engine/schedule.h"
#include "gpu/gpu.h"

/* What jobs share. Only the atomic fields change after the start. */
struct job_context {
    struct engine_options options;
    struct gpu *gpu; /* NULL on the CPU back end. */
    _Atomic bool gpu_lost;
    _Atomic uint64_t pixels, gpu_fallbacks;
};

/* Expects a begun schedule, and may return with or without its core. Whatever happens, all memory
 * but result->file is given back. A stopped job's error is ERROR_STOPPED. */
void job_run(struct job_context *context, const struct job_client *client,
             struct schedule *schedule, struct job_result *result);
