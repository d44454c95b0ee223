/* What the files that make up a job share: its state, and the host's part of each stage. Only the
 * job's own thread calls these. Those that can fail fill job->error. */
#pragma once

#include "codec/animation/encoder.h"
#include "codec/colour/converter.h"
#include "cpu/cpu.h"
#include "engine/forecast.h"
#include "engine/roster.h"
#include "gpu/gpu.h"

/* What jobs share. `options` and `gpu` never change after the start. */
struct job_context {
    struct engine_options options;
    struct gpu *gpu; /* NULL on the CPU back end. */
    struct roster roster;
    struct forecast forecast;
    _Atomic bool gpu_lost;
    _Atomic uint64_t pixels, gpu_fallbacks;
};

struct job {
    struct job_context *context;
    struct schedule *schedule;
    struct job_result *result;
    struct error *error; /* The result's. */

    struct job_input input;
    enum backend asked_backend;
    struct reader reader;
    struct plan *plan;
    struct colour_outcome colour;
    struct converter converter; /* If colour.host_profile is not empty. */
    struct writer writer;
    struct animation_encoder animation; /* If writer.animated. */
    int delay_ms;                       /* Of the frame in hand. */

    struct workload workload;
    struct memory_grant grant;
    bool granted;

    struct cpu_buffers buffers;
    struct image source; /* A view of the first of those, once it is decoded on the host. */

    double cost[STAGE_COUNT]; /* For the forecast: seconds of cores, or of the device. */
    struct {
        double clock, waited, core_seconds;
    } lap; /* Their values when the stage began. */
};

static inline bool job_is_on_gpu(const struct job *job)
{
    return job->result->backend == BACKEND_GPU;
}

/* Books the time since the last lap to `stage`, and any wait for a core or memory to the queue. */
void job_lap(struct job *job, enum stage stage);

/* A still has one frame. */
static inline bool job_has_frames_left(const struct job *job)
{
    return !job->writer.file.data;
}

/* Fills job->source with the next frame, unless that is done. */
bool job_decode_on_host(struct job *job);

/* Finishes with the frame in hand. After the last, the writer has its file. */
bool job_encode_on_host(struct job *job, const struct image *result);
