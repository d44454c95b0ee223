/* Writes an animation a frame at a time. The part of each frame that has changed is encoded as a
 * still, and the format's container then takes that file's pixel data. A format for which that does
 * not suffice adds each frame in its own way. One thread at a time.
 *
 * The file's size cannot be told in advance, so it is charged to the work's account as it grows.
 * That charge stays until the account is closed. */
#pragma once

#include "codec/codec.h"

struct animation_encoder {
    struct writer *writer; /* Borrowed. */
    size_t frames, written;
    uint32_t plays;

    /* From animation_encoder_begin() until the frame is added. */
    bool begun;
    struct rect place;   /* The part of the frame that has changed. */
    struct writer still; /* For that part. */

    struct image latest; /* The frame that was begun last. */
    uint8_t *changed;    /* Room for the part that has changed. */
    struct buffer file;
    size_t capacity;   /* Of the file. */
    uint32_t sequence; /* For the container's use. */
    void *state;       /* Likewise: NULL, or a block from memory_alloc(). */
};

/* A part of a frame, to replace what is under it. The first is the whole frame. */
struct encoded_patch {
    struct bytes still; /* A whole file of the format. Only the first has a profile. */
    struct rect place;  /* Its corner is even, as WebP requires. */
    int delay_ms;
};

/* What a format adds to `struct codec` to write animations. */
struct animation_container {
    /* Writes at `out` the patch, after the file's head if it is the first, and returns the end. It
     * has room for a third more than the still, the writer's metadata, and ANIMATION_SPARE_BYTES.
     */
    uint8_t *(*put_patch)(struct animation_encoder *encoder, const struct encoded_patch *patch,
                          uint8_t *out);
    /* Completes the file, in what is left of that room. May be NULL. */
    void (*finish)(struct buffer *file);
    bool may_be_lossy; /* Its frames then drop the colour under clear pixels, unless `lossless`. */

    /* In place of put_patch(), both or neither: the format's own versions of the functions below.
     */
    size_t (*bytes)(const struct writer *writer, unsigned threads);
    bool (*add)(struct animation_encoder *encoder, const struct image *frame, int delay_ms,
                struct work *work, struct error *error);
    bool holds_pages; /* The writer's shape and colours may change from one frame to the next. */
};

enum { ANIMATION_SPARE_BYTES = 256 };

/* The most that the encoder allocates on so many threads, besides the file. */
size_t animation_encoder_bytes(const struct writer *writer, unsigned threads);

/* An optional first half of animation_encoder_add(), after which the caller may fill the still's
 * file itself. Calling it again before the frame is added does nothing. Fails only for memory. */
bool animation_encoder_begin(struct animation_encoder *encoder, const struct image *frame,
                             struct error *error);

/* `encoder` starts zeroed, but for its first group of fields. After the last frame, the file passes
 * to encoder->writer.
 *
 * Fails as writer_write() does, with ERROR_IMAGE_TOO_LARGE for a file that could never fit, or with
 * ERROR_OVERLOADED if the budget is full. */
bool animation_encoder_add(struct animation_encoder *encoder, const struct image *frame,
                           int delay_ms, struct work *work, struct error *error);

/* For a container: makes room for `bytes` more in the file. Fails as the function above. */
bool animation_encoder_make_room(struct animation_encoder *encoder, size_t bytes, struct work *work,
                                 struct error *error);

/* Accepts a zeroed encoder. */
void animation_encoder_free(struct animation_encoder *encoder);
