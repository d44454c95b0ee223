/* Takes a job from bytes to bytes: admission, the choice of back end, fallback and deadlines.
 *
 * Each admitted job has a thread of its own, but only `threads` of them compute at once, shortest
 * first. Any thread may call these functions. */
#pragma once

#include "core/memory.h"
#include "filter/lower/lower.h"

struct engine;

struct engine_options {
    enum backend backend;
    const char *why_cpu; /* For the log, if BACKEND_CPU is not the setting; else NULL. */
    int gpu_device;
    size_t gpu_memory; /* 0 for a share of what is free. */
    unsigned threads;
    unsigned queue;     /* Jobs admitted beyond those that can run. */
    double deadline;    /* Seconds from engine_submit(). */
    const char *models; /* Their folder, which must outlive the engine; or NULL for the usual. */
    /* Called once, on a job's thread, when the GPU is lost for good. Jobs still finish on the CPU,
     * but the process should drain and exit with a failure. */
    void (*on_gpu_lost)(void *context);
    void *context;
};

/* Sets what must be set before the process has a second thread. */
void engine_prepare_process(void);

/* Logs which back end it uses, and why. With BACKEND_GPU it fails if there is no usable GPU. */
struct engine *engine_create(const struct engine_options *options, struct error *error);

/* Stops the jobs in hand, which finish with ERROR_DRAINING, and refuses new ones. Never waits. */
void engine_abort(struct engine *engine);

/* Waits for every job's serve() to return. */
void engine_destroy(struct engine *engine);

/* All that a job is made from. What it points to must last until ticket_run() returns. */
struct job_input {
    enum spec_kind kind;
    struct spec_keys *keys; /* Passes to the job, which frees it once the spec is parsed. */
    struct bytes image;
    const char *not_an_image; /* If the front end can tell that `image` is none, what to say. */
    struct bytes kernel_file; /* Empty unless one was uploaded. */
    struct bytes image_name;  /* As the caller gave it, or empty. Only the front end uses it. */
    bool accepts_webp;
    bool keeps_animation; /* See spec_prefer_all_frames(). It leaves a TIFF's pages alone. */
    size_t max_pixels;
    const struct kernel_library *kernels;
};

enum stage { STAGE_QUEUE, STAGE_DECODE, STAGE_FILTER, STAGE_ENCODE, STAGE_COUNT };

/* One result. */
struct job_file {
    /* Passes to the front end with its size still reserved: once it is sent, memory_free() it and
     * memory_release() that. */
    struct buffer bytes;
    char name[SPEC_MAX_NAME + 1]; /* Of KEY_NAME_CHARACTERS. Empty unless the spec has `outputs`. */
    const char *media_type, *extension;
    int width, height;
    int quality; /* The one that `max_bytes` led to; else 0. */
};

struct job_result {
    struct error error;   /* ERROR_NONE on success. */
    enum backend backend; /* BACKEND_AUTO if it failed before one was chosen. */
    double seconds[STAGE_COUNT];
    bool format_is_auto; /* So the outcome depends on what the caller accepts. */
    bool lacked_memory;  /* It got ERROR_OVERLOADED because the memory budget was full. */
    /* The rest is set on success. */
    struct job_file files[PLAN_MAX_RESULTS];
    int file_count;
    struct warnings warnings;
    bool sought_faces;
    size_t faces_found; /* In all steps and frames. */
};

/* Whether it succeeded for a spec with `outputs`, even of one. */
static inline bool job_result_is_named(const struct job_result *result)
{
    return result->files[0].name[0] != '\0';
}

/* Whether the outcome depends on what the caller accepts. */
static inline bool job_result_varies(const struct job_result *result)
{
    return result->format_is_auto || job_result_is_named(result);
}

/* A job's place in the engine, with its thread, its deadline and its memory account. */
struct ticket;

/* A front end, such as the HTTP server. */
struct job_client {
    /* Runs on a thread of the job's own. It calls the three ticket functions below, in order. */
    void (*serve)(struct ticket *ticket, void *context);
    /* Asked on that thread about ten times a second. True stops the job with ERROR_STOPPED. */
    bool (*has_left)(void *context);
    void *context;
    double spent_seconds; /* The part of the deadline that went on getting the input. */
};

/* Never waits. After false (ERROR_OVERLOADED or ERROR_DRAINING) no callback is made. */
bool engine_submit(struct engine *engine, const struct job_client *client, struct error *error);

/* The same, but the calling thread becomes the job's. engine_destroy() does not wait for it. */
bool engine_run(struct engine *engine, const struct job_client *client, struct error *error);

/* Waits for a core, and gives the work with which the front end gathers the job's input; or NULL if
 * the job is stopped first. `held_bytes` is what the front end has reserved for that input. */
struct work *ticket_begin(struct ticket *ticket, size_t held_bytes, struct error *error);

/* Fills `result`, which starts zeroed. Left out if there is no input. */
void ticket_run(struct ticket *ticket, const struct job_input *input, struct job_result *result);

/* Frees the ticket, and completes the result's error. Tell the caller only after this, so that one
 * who waits for each reply is never refused. */
void ticket_end(struct ticket *ticket, struct job_result *result);

enum engine_health {
    ENGINE_HEALTHY,
    ENGINE_STUCK,    /* A job has run on for seconds after it should have stopped. */
    ENGINE_GPU_LOST, /* See on_gpu_lost. */
};

struct engine_status {
    enum engine_health health;
    bool full; /* engine_submit() would refuse. */
    unsigned jobs_queued, jobs_running;
    /* Totals since the start. */
    uint64_t pixels, gpu_fallbacks, mask_slot_hits, mask_slot_misses;
    double gpu_busy_seconds;
};

/* Cheap, and never waits for pixel work. */
struct engine_status engine_status(struct engine *engine);

/* Fixed at start. */
struct engine_info {
    enum backend backend;     /* BACKEND_GPU or BACKEND_CPU. */
    const char *device;       /* The GPU's name, or the processor's SIMD level. */
    const char *jpeg_decoder; /* Where plain baseline files are decoded: "device" or "host". */
    size_t gpu_memory;        /* The device buffers' size; 0 on the CPU. */
};

const struct engine_info *engine_info(const struct engine *engine);

/* Whether it has the model for this. The first call may take some milliseconds to load it. */
bool engine_finds(struct engine *engine, enum find_target target);
