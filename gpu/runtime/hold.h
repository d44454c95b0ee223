/* One job's time on the device, on the job's own thread. It copies and runs the codecs in its own
 * stream, and hands the passes between them to the worker. `struct gpu` describes each step.
 *
 * For a small picture and a light filter, waking threads takes longer than the device's work. Such
 * a job is *brief*: it launches its own passes in its own stream, and waits only once, in fetch. */
#pragma once

#include "gpu/gpu.h"
#include "gpu/runtime/busy_clock.h"
#include "gpu/runtime/pool.h"
#include "gpu/runtime/stream.h"
#include "gpu/runtime/worker.h"

/* A job's device memory, in this order. */
struct hold_room {
    size_t buffers[PLAN_MAX_BUFFERS], tables, kept, working;
};

struct gpu_hold {
    struct device *device;
    struct job_stream stream;
    /* The rest is set for each job. */
    const struct gpu_job *job;
    struct hold_room room;
    struct device_plan on_device;
    bool brief;
    bool encodes;    /* False if the device has no room for its encoders. */
    bool unfinished; /* Its stream may have work that nobody has waited for. */
    bool busy;       /* It is one of the jobs that keep the device's busy clock running. */
};

/* An open device. */
struct device {
    struct gpu gpu;
    int number;
    char name[256];
    uint8_t *memory;
    float *weights[FIND_TARGET_COUNT]; /* Of the networks that were added. */
    struct pool pool;
    struct gpu_hold holds[POOL_PLACES]; /* One for each of the pool's places. */
    struct worker worker;
    struct busy_clock busy_clock;
};

enum gpu_outcome hold_take(struct gpu *gpu, const struct gpu_job *job, struct gpu_hold **taken);
enum gpu_outcome hold_load(struct gpu_hold *hold, int input, const struct image *pixels);
enum gpu_outcome hold_search(struct gpu_hold *hold, const struct search *search, int buffer,
                             struct findings *findings);
enum gpu_outcome hold_replan(struct gpu_hold *hold);
enum gpu_outcome hold_run(struct gpu_hold *hold, const struct plan *part, double *busy_seconds);
enum gpu_outcome hold_fetch(struct gpu_hold *hold, int result, struct image *pixels);
bool hold_encodes_patches(const struct gpu_hold *hold, int result);
enum gpu_outcome hold_fetch_patch(struct gpu_hold *hold, int result, struct rect place,
                                  struct writer *still);
void hold_release(struct gpu_hold *hold);
