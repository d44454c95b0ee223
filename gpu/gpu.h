/* The GPU back end, and the only header of this folder that the rest of blurd includes.
 *
 * It takes its device and pinned memory when opened, all but that of HEIC's video decoders. A job
 * takes a *hold* on the device, loads its inputs, runs its plan, fetches its results, and releases
 * the hold. Any number of threads may do that at once, each with its own hold, and each sleeps
 * while the device works. */
#pragma once

#include "codec/codec.h"
#include "filter/plan/plan.h"
#include "find/findings.h"

#define GPU_SEARCH_SLOWNESS 3 /* A multiply-add of a network takes so many of a filter's. */

struct gpu_file; /* A file that the host has taken apart, for the device to decode. */
struct gpu_hold;

/* All that a hold must have room for. It and what it points to must outlive the hold. */
struct gpu_job {
    const struct plan *plan;
    const struct gpu_file *files[PLAN_MAX_INPUTS]; /* NULL for an input that comes as pixels. */
    struct writer *writers;                        /* One for each result. */
    /* If it searches: the largest search_bytes(), and the sum of search_multiply_adds(). */
    size_t search_bytes;
    double search_multiply_adds;
    struct work *work;
    struct error *error; /* Filled for the last three outcomes. */
};

enum gpu_outcome {
    GPU_DONE,
    GPU_STOPPED,       /* By work_continue(). */
    GPU_DOUBTFUL_FILE, /* Damaged, or just odd: the host's decoder must be the judge. */
    GPU_TOO_LARGE,     /* For the device buffers. */
    GPU_FAILED,        /* This job only. */
    GPU_LOST,          /* A sticky fault: only a new process can use the device again. */
};

/* The functions are pointers, so that a build without CUDA need not define them. */
struct gpu {
    const char *name;
    size_t memory;
    double multiply_adds_per_second; /* A rough figure, from the device's size. */

    /* The most that unpack() allocates; 0 if only the host decodes such a file. */
    size_t (*unpack_bytes)(const struct reader *reader);
    /* Does the host's part of decoding, and needs no hold. NULL, for any reason, leaves the whole
     * of it to reader_read(). The reader must outlive the result. */
    struct gpu_file *(*unpack)(const struct reader *reader, struct work *work);
    void (*discard)(struct gpu_file *file); /* Accepts NULL. */

    /* Uploads a network's weights, until close(). Once for each, before any hold searches with it.
     */
    bool (*add_network)(struct gpu *gpu, const struct network *network, struct error *error);
    /* The device memory that a search works in. */
    size_t (*search_bytes)(const struct search *search);

    /* Waits its turn, and uploads the plan's tables. Only GPU_DONE leaves a hold to release. */
    enum gpu_outcome (*hold)(struct gpu *gpu, const struct gpu_job *job, struct gpu_hold **hold);
    /* Decodes the job's file for this input, or if it has none uploads `pixels`. It may not wait
     * for that, and then it is fetch() that gives GPU_DOUBTFUL_FILE. */
    enum gpu_outcome (*load)(struct gpu_hold *hold, int input, const struct image *pixels);
    /* Searches the picture in one of the plan's buffers, and waits. It fills started findings, for
     * the caller to finish, and changes no buffer. */
    enum gpu_outcome (*search)(struct gpu_hold *hold, const struct search *search, int buffer,
                               struct findings *findings);
    /* Straight after a search, the job may be given a new plan, whose inputs are the same. This
     * uploads its tables and leaves the buffers as they are. GPU_TOO_LARGE if the hold lacks room.
     */
    enum gpu_outcome (*replan)(struct gpu_hold *hold);
    /* Runs the job's plan or a plan_part() of it, and says for roughly how long that kept the
     * device busy. To run from the start again, first load each donated input again. */
    enum gpu_outcome (*run)(struct gpu_hold *hold, const struct plan *part, double *busy_seconds);
    /* Encodes a result into its writer's file. If only the host can do that, it downloads the
     * result into `pixels` instead, which the caller frees with image_free(). The writer's marks,
     * if it has any, are then in the same block. */
    enum gpu_outcome (*fetch)(struct gpu_hold *hold, int result, struct image *pixels);
    /* An animation's frame is always downloaded, for the host to find the part that has changed.
     * If the first of these says so, the second can then encode that part into the still's file.
     * It leaves the file empty if the host should encode this one after all. */
    bool (*encodes_patches)(const struct gpu_hold *hold, int result);
    enum gpu_outcome (*fetch_patch)(struct gpu_hold *hold, int result, struct rect place,
                                    struct writer *still);
    void (*release)(struct gpu_hold *hold);

    void (*count_mask_slots)(uint64_t *hits, uint64_t *misses);
    /* The time so far in which any job had copies, codecs or passes on the device. */
    double (*busy_seconds)(struct gpu *gpu);
    /* There may be no holds, and the device may not have been lost. */
    void (*close)(struct gpu *gpu);
};

/* Sets CUDA's environment variables, so call it before any thread starts. */
void gpu_prepare_process(void);

/* `memory` is the size of the device buffers, or 0 for a share of what is free. The error says why
 * there is no GPU to use: no CUDA in this build, no driver, no such device. */
struct gpu *gpu_open(int number, size_t memory, struct error *error);
