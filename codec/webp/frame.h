/* A WebP file's chunks and frames. Any thread. */
#pragma once

#include <webp/decode.h>

#include "codec/animation/composer.h"
#include "codec/parse.h"

enum {
    WEBP_FILE_HEAD_BYTES = 12, /* "RIFF", the size of the rest, "WEBP". */
    WEBP_CHUNK_HEAD_BYTES = 8, /* A type, and the size of a payload that is padded to be even. */
    WEBP_FLAGS_AT = 20,        /* In a file that starts with a VP8X chunk. */
    /* Up to the end of the first frame. A usual file has five at most. */
    WEBP_MAX_CHUNKS = 1000,
};

/* The fields of an ANMF chunk, which the frame's own chunks follow. */
enum {
    ANMF_HALF_X = 0,
    ANMF_HALF_Y = 3,
    ANMF_WIDTH_LESS_1 = 6,
    ANMF_HEIGHT_LESS_1 = 9,
    ANMF_DELAY = 12,
    ANMF_FLAGS = 15,
    ANMF_HEAD_BYTES = 16,
};
enum { ANMF_CLEARS = 1, ANMF_REPLACES = 2 };

/* A still, or one frame of an animation. */
struct webp_frame {
    struct rect place;      /* On the canvas. */
    struct bytes bitstream; /* Its chunks in the file: VP8L, or VP8 after any ALPH. */
    WebPBitstreamFeatures features;
};

/* A WebP reader's state. */
struct webp_file {
    struct webp_frame first;
    struct bytes unread; /* From before an animation's next frame. */
    struct composer composer;
};

/* Fills the frame's features and its place's sides from its bitstream, and checks that it fits. */
bool webp_check_frame(struct webp_frame *frame, uint32_t canvas_width, uint32_t canvas_height,
                      struct error *error);

/* The most that webp_decode() allocates. */
size_t webp_decode_bytes(const struct webp_frame *frame);

/* Fills the frame's place in `canvas`. Fails as reader_read() does. */
bool webp_decode(const struct webp_frame *frame, const struct image *canvas, struct work *work,
                 struct error *error);

static inline bool webp_is_lossless(const struct webp_frame *frame)
{
    enum { FORMAT_LOSSLESS = 2 };
    return frame->features.format == FORMAT_LOSSLESS;
}

/* The size of the chunk that starts here, with its head and its padding. */
static inline size_t webp_chunk_bytes(const uint8_t *chunk)
{
    return WEBP_CHUNK_HEAD_BYTES + round_up(load_le32(chunk + 4), 2);
}
