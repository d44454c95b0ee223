/* A job's state, and the small steps that several of its files take. Only the job's own thread
 * calls these. Those that can fail fill job->error. */
#pragma once

#include "codec/animation/encoder.h"
#include "codec/colour/converter.h"
#include "codec/helper/metadata.h"
#include "cpu/cpu.h"
#include "engine/forecast.h"
#include "engine/networks.h"
#include "engine/parallel.h"
#include "engine/roster.h"
#include "engine/size_limit.h"
#include "gpu/gpu.h"

/* What jobs share. `options` and `gpu` never change after the start. */
struct job_context {
    struct engine_options options;
    struct gpu *gpu; /* NULL on the CPU back end. */
    struct roster roster;
    struct forecast forecast;
    struct networks networks;
    _Atomic bool gpu_lost;
    _Atomic uint64_t pixels, gpu_fallbacks;
};

/* What a job has on the GPU. See engine/rounds/device.h. */
struct job_device {
    size_t file_bytes;     /* The most that `file` takes; 0 if only the host decodes the image. */
    bool declined_file;    /* The device has tried, so the host decodes it after all. */
    struct gpu_file *file; /* The image, taken apart for the device's decoder; or NULL. */
    struct gpu_job request;
    struct gpu_hold *hold; /* Or NULL. */
    bool has_frame;        /* The frame in hand is loaded, and not yet filtered. */
    struct error why;      /* The device's reason for a failure. */
};

/* A frame that is being decoded, perhaps by another thread. See engine/rounds/decode.c. */
struct job_decoding {
    bool under_way; /* If so, the rest and the job's reader and converter may be that thread's. */
    struct batch batch;
    struct image frame; /* Its pixels will become the plan's first buffer. */
    /* Copied from the plan, which may be dropped meanwhile. */
    size_t buffer_bytes;
    struct conversion conversion;
    int delay_ms;
    bool done;
    struct error error;
};

/* Each result's EXIF and XMP, which outlive a plan. See engine/rounds/metadata.c. */
struct job_metadata {
    bool made;
    unsigned found; /* A bit for each result that has some. */
    struct metadata_blocks blocks[PLAN_MAX_RESULTS];
};

/* See engine/job_searches.h. */
struct job_searches {
    const struct network *networks[FIND_TARGET_COUNT]; /* Those that the spec needs. */
    struct search_needs {
        double multiply_adds;            /* Of all the plan's searches. */
        size_t host_bytes, device_bytes; /* The most that one works in. */
    } needs;
    struct findings findings[PLAN_MAX_SEARCHES]; /* In the frame in hand. They outlive a plan. */
    int done;
};

struct job {
    struct job_context *context;
    const struct job_input *input;
    struct schedule *schedule;
    struct work *work; /* The schedule's. */
    struct job_result *result;
    struct error *error; /* The result's. */

    /* From job_open(). */
    struct spec *spec;
    enum backend asked_backend;
    struct reader reader;
    struct shrink shrink; /* Matters while reader.shrink is over 1. */
    struct spec_pictures pictures;
    struct reader picture_readers[SPEC_MAX_PICTURES];
    struct warnings picture_warnings; /* Those readers', until they are given a key's place. */

    /* From job_plan() and job_admit(). */
    struct plan *plan;
    struct plan_notes notes;
    struct writer writers[PLAN_MAX_RESULTS];
    struct animation_encoder animations[PLAN_MAX_RESULTS]; /* If job_is_animated(). */
    struct workload workload;
    bool admitted;
    struct {
        unsigned threads; /* 0 until it has been worked out. */
        size_t bytes;
    } filtering; /* The memory that the plan needs on the CPU. */

    /* What the rounds have made so far. */
    struct job_metadata metadata;
    struct cpu_buffers buffers;
    /* Views of the decoded ones among those: the frame in hand, then the masks and overlays. */
    struct image inputs[PLAN_MAX_INPUTS];
    struct converter converter; /* The image's. */
    struct job_decoding next;   /* The frame after the one in hand. */
    struct job_device device;
    struct job_searches searches;
    int pictures_decoded;
    int delay_ms;    /* Of the frame in hand. */
    int passes_done; /* On that frame, before a search. */
    bool filtered;   /* Its results are in the buffers, or in the device's hold. */
    size_t frames_done;
    struct size_limit limits[PLAN_MAX_RESULTS];
    bool fitted; /* The writers have their final files. */

    double cost[STAGE_COUNT]; /* For the forecast: seconds of cores, or of the device. */
    struct {
        double clock, waited, core_seconds;
    } lap; /* Their values when the stage began. */
};

static inline bool job_may_use_gpu(const struct job *job)
{
    return job->asked_backend != BACKEND_CPU && job->context->gpu && !job->context->gpu_lost;
}

static inline bool job_is_on_gpu(const struct job *job)
{
    return job->result->backend == BACKEND_GPU;
}

/* Books the time since the last lap to `stage`, and any wait for a core or memory to the queue. */
void job_lap(struct job *job, enum stage stage);

/* Works out the job's length on its present back end, and ranks it by that. */
struct duration job_rank(struct job *job);

/* Waits for a core, unless the job has one. */
bool job_take_core(struct job *job);

/* Whether its results have several frames or pages. */
static inline bool job_is_animated(const struct job *job)
{
    return job->reader.info.frames > 1;
}

/* A still has one frame. */
static inline bool job_has_frames_left(const struct job *job)
{
    return job->frames_done < job->reader.info.frames;
}

/* The number in the file of the frame that is being worked on. */
static inline size_t job_frame(const struct job *job)
{
    return job->reader.info.first_frame + job->frames_done;
}

/* The most pixels that a step may make of the source's current frame. */
size_t job_frame_pixel_limit(const struct job *job, const struct source_info *source);

/* ERROR_IMAGE_TOO_LARGE if its frames have more pixels than the server allows. */
bool job_check_pixels(const struct job *job, const struct source_info *source);

/* Names the mask or overlay in an error that it caused. Returns false. */
bool fail_in_picture(struct error *error, const struct spec_picture *picture);

/* After a failed read: if the decoder may only have lacked memory, allows it its worst case, or as
 * much as the budget could hold, and clears the error. The round is then admitted and run again. */
bool job_allow_more_scratch(struct job *job, struct reader *reader);

/* Frees the frame in hand. */
void job_discard_frame(struct job *job);

/* Frees the files that the writers have so far. */
void job_discard_files(struct job *job);

/* Frees the frames that have been encoded so far. */
void job_discard_animations(struct job *job);

/* Ends the conversion of the image's colours, and warns if it could not be done. */
void job_close_converter(struct job *job);

/* Gives the plan's writers the metadata that has been made. */
void job_attach_metadata(struct job *job);
void job_discard_metadata(struct job *job);
