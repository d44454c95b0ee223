/* The GPU back end, and the only header of this folder that the rest of blurd includes.
 *
 * It takes all its device and pinned memory when opened. Any number of threads may call run() at
 * once; each sleeps while the device works, and holds no device or pinned memory on return. */
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/scan.h"
#include "filter/plan/plan.h"

struct gpu_job {
    const struct plan *plan;
    /* The source: a JPEG to decode on the device, or else pixels. */
    const struct jpeg_scan *jpeg;
    const struct image *pixels;
    const struct file_options *output;
    const struct colour_info *colour;
    struct work *work;
};

struct gpu_result {
    /* After GPU_DONE the caller owns one of these: the file, or the plan's result if it is the host
     * that encodes this output. */
    struct buffer file;
    struct image pixels;
    double queue_seconds, decode_seconds, filter_seconds, encode_seconds;
};

enum gpu_outcome {
    GPU_DONE,
    GPU_STOPPED,       /* By work_continue(). */
    GPU_DOUBTFUL_JPEG, /* Damaged, or just odd: the host's decoder must be the judge. */
    GPU_TOO_LARGE,     /* For the device buffers. */
    GPU_FAILED,        /* This job only. */
    GPU_LOST,          /* A sticky fault: only a new process can use the device again. */
};

/* Functions, so that tests can stand a faulty device in for the real one. */
struct gpu {
    const char *name;
    size_t memory;
    /* Fills `error` for the last three outcomes. */
    enum gpu_outcome (*run)(struct gpu *gpu, const struct gpu_job *job, struct gpu_result *result,
                            struct error *error);
    void (*count_mask_slots)(uint64_t *hits, uint64_t *misses);
    /* No run() may be in progress, and the device may not have been lost. */
    void (*close)(struct gpu *gpu);
};

/* Sets CUDA's environment variables, so call it before any thread starts. */
void gpu_prepare_process(void);

/* `memory` is the size of the device buffers, or 0 for a share of what is free. The error says why
 * there is no GPU to use: no CUDA in this build, no driver, no such device. */
struct gpu *gpu_open(int number, size_t memory, struct error *error);
