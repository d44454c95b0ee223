/* What a format provides on the device. Each is listed in gpu/codecs.c, and runs on the job's own
 * thread and stream, so that it overlaps other jobs' passes.
 *
 * `working` is device memory of the size that the codec asked for, 256-byte aligned and not
 * cleared. */
#pragma once

#include "gpu/gpu.h"
#include "gpu/runtime/stream.h"

/* The first member of whatever a decoder's unpack() makes. */
struct gpu_file {
    const struct device_decoder *decoder;
    size_t working_bytes;
    /* So many at the start of those are for an encoder, and nothing else overwrites them. */
    size_t kept_bytes;
};

struct device_decoder {
    const char *format; /* Its name in the codec table. */
    /* For what it keeps between jobs; both may be NULL. The device is the calling thread's. close()
     * comes after a failure to set the device up too, with no open() before it. */
    void (*open)(void);
    void (*close)(void);
    /* These three are as in struct gpu. */
    size_t (*unpack_bytes)(const struct reader *reader);
    struct gpu_file *(*unpack)(const struct reader *reader, struct work *work);
    void (*discard)(struct gpu_file *file);
    /* Enqueues the decoding. Its kernels set stream->report->doubtful unless the pixels are sure to
     * be those that the host would give. */
    cudaError_t (*decode)(const struct gpu_file *file, struct image target,
                          struct job_stream *stream, uint8_t *working);
};

struct encoder_task {
    struct writer *writer;
    struct image picture;
    struct rect place;   /* The part to encode. All of it, unless the encoder `encodes_patches`. */
    struct image marks;  /* If the writer keeps its source's blocks. */
    const uint8_t *kept; /* What the device's decoder has left of the image; or NULL. */
    struct job_stream *stream;
    uint8_t *working;
    struct work *work;
};

struct device_encoder {
    const char *format;
    /* It also encodes parts of an animation's frames, in the working memory of a whole one. */
    bool encodes_patches;
    /* 0 if only the host encodes this shape with these options. */
    size_t (*working_bytes)(const struct writer *writer);
    /* Roughly how long encode() takes. NULL if that is little beside decoding and filtering. */
    double (*seconds)(const struct writer *writer);
    /* Fills the writer's file and waits for it. Leaving that empty hands the picture to the host,
     * and is also the way to give up once the work has been stopped. */
    cudaError_t (*encode)(const struct encoder_task *task);
};

/* Both end with NULL. */
extern const struct device_decoder *const device_decoders[];
extern const struct device_encoder *const device_encoders[];
