/* What a WebP file's container says. Any thread. */
#pragma once

#include <webp/decode.h>

#include "codec/parse.h"

enum {
    WEBP_FILE_HEAD_BYTES = 12, /* "RIFF", the size of the rest, "WEBP". */
    WEBP_CHUNK_HEAD_BYTES = 8, /* A type, and the size of a payload that is padded to be even. */
    /* Up to the end of the first frame. A usual file has five at most. */
    WEBP_MAX_CHUNKS = 1000,
};

/* A WebP reader's state: the first frame. */
struct webp_file {
    struct rect place;      /* On the canvas. */
    struct bytes bitstream; /* Its chunks in the file: VP8L, or VP8 after any ALPH. */
    WebPBitstreamFeatures features;
};

/* The size of the chunk that starts here, with its head and its padding. */
static inline size_t webp_chunk_bytes(const uint8_t *chunk)
{
    return WEBP_CHUNK_HEAD_BYTES + round_up(load_le32(chunk + 4), 2);
}
