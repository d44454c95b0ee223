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
    struct plan_notes notes;
    struct converter converter; /* The image's. */
    struct spec_pictures pictures;
    struct reader picture_readers[SPEC_MAX_PICTURES];
    struct warnings picture_warnings; /* Those readers', until they are given a key's place. */
    struct writer writers[PLAN_MAX_RESULTS];
    struct animation_encoder animations[PLAN_MAX_RESULTS]; /* If job_is_animated(). */
    size_t animation_bytes; /* The most that their files may have together. */
    size_t frames_done;
    int delay_ms; /* Of the frame in hand. */

    struct workload workload;
    struct memory_grant grant;
    bool granted;

    struct cpu_buffers buffers;
    struct image inputs[PLAN_MAX_INPUTS]; /* Views of the first of those, once they are decoded. */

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

static inline bool job_is_animated(const struct job *job)
{
    return job->reader.info.frames > 1;
}

/* A still has one frame. */
static inline bool job_has_frames_left(const struct job *job)
{
    return job->frames_done < job->reader.info.frames;
}

/* The most pixels that each of so many frames may have. */
size_t job_frame_pixel_limit(const struct job *job, size_t frames);

/* ERROR_IMAGE_TOO_LARGE if its frames have more pixels than the server allows. */
bool job_check_pixels(const struct job *job, const struct source_info *source);

/* Fills job->inputs[0] with the next frame, unless that is done. */
bool job_decode_on_host(struct job *job);

/* Finishes with the frame in hand. There is a picture for each result, with no pixels if the device
 * has encoded it. After the last frame, each writer has its file. */
bool job_encode_on_host(struct job *job, const struct image *results);

/* Frees the files that the writers have so far. */
void job_discard_files(struct job *job);
