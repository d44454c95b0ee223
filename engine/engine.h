/* Takes a job from bytes to bytes: admission, the choice of back end, fallback and deadlines.
 *
 * Each admitted job has a thread of its own, but only `threads` of them compute at once, shortest
 * first. Any thread may call these functions. */
#pragma once

#include "core/memory.h"
#include "filter/spec/spec.h"

struct engine;

struct engine_options {
    enum backend backend;
    int gpu_device;
    size_t gpu_memory; /* 0 for a share of what is free. */
    unsigned threads;
    unsigned queue;  /* Jobs admitted beyond those that can run. */
    double deadline; /* Seconds from engine_submit(). */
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

/* Waits for every job's finish() to return. */
void engine_destroy(struct engine *engine);

struct job_input {
    enum spec_kind kind;
    struct spec_keys *keys; /* The engine's; read() adds to it. */
    struct bytes image;
    const char *not_an_image; /* If the client can tell that `image` is none, what to say. */
    struct bytes kernel_file; /* Empty unless one was uploaded. */
    struct bytes image_name;  /* As the caller gave it, or empty. Only the client uses it. */
    bool accepts_webp;
    size_t max_pixels;
    const struct kernel_library *kernels;
    size_t held_bytes; /* What the client has reserved for this request. */
};

enum stage { STAGE_QUEUE, STAGE_DECODE, STAGE_FILTER, STAGE_ENCODE, STAGE_COUNT };

/* One result. */
struct job_file {
    /* Passes to the client with its size still reserved: once it is sent, memory_free() it and
     * memory_release() that. */
    struct buffer bytes;
    char name[SPEC_MAX_NAME + 1]; /* Of KEY_NAME_CHARACTERS. Empty unless the spec has `outputs`. */
    const char *media_type, *extension;
    int width, height;
};

struct job_result {
    struct error error;   /* ERROR_NONE on success. */
    enum backend backend; /* BACKEND_AUTO if it failed before one was chosen. */
    double seconds[STAGE_COUNT];
    bool format_is_auto; /* So the outcome depends on what the caller accepts. */
    /* The rest is set on success. */
    struct job_file files[PLAN_MAX_RESULTS];
    int file_count;
    struct warnings warnings;
};

/* Whether it succeeded for a spec with `outputs`, even of one. */
static inline bool job_result_is_named(const struct job_result *result)
{
    return result->files[0].name[0] != '\0';
}

/* The engine calls these on the job's threads, one at a time. */
struct job_client {
    /* Fills `input`, whose bytes and kernels must last until finish(). Splitting a large body takes
     * time, so it happens here and not on an HTTP thread. */
    bool (*read)(void *context, struct job_input *input, struct error *error);
    /* Asked about ten times a second. True stops the job with ERROR_STOPPED. */
    bool (*has_left)(void *context);
    /* Called exactly once, last; the engine never touches `context` afterwards. */
    void (*finish)(void *context, const struct job_result *result);
    void *context;
};

/* Never waits. After false (ERROR_OVERLOADED or ERROR_DRAINING) no callback is made. */
bool engine_submit(struct engine *engine, const struct job_client *client, struct error *error);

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

/* Fixed at start. The lists end with NULL. */
struct engine_info {
    enum backend backend;     /* BACKEND_GPU or BACKEND_CPU. */
    const char *device;       /* The GPU's name, or the processor's SIMD level. */
    const char *jpeg_decoder; /* Where plain baseline files are decoded: "device" or "host". */
    size_t gpu_memory;        /* The device buffers' size; 0 on the CPU. */
    const char *const *input_formats, *const *output_formats;
    int max_jpeg_scans;
    size_t max_profile_bytes;
};

const struct engine_info *engine_info(const struct engine *engine);
