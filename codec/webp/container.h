/* The RIFF layout of a WebP file. libwebp's own demuxer allocates for every chunk, without limit,
 * and its muxer copies the file. */
#pragma once

enum {
    WEBP_FILE_HEAD_BYTES = 12, /* "RIFF", the size of the rest, "WEBP". */
    WEBP_CHUNK_HEAD_BYTES = 8, /* A type, and the size of a payload that is padded to be even. */

    /* An extended file starts with a VP8X chunk. Sides are stored less one, in 24 bits. */
    VP8X_BYTES = 10,
    VP8X_WIDTH = 4,
    VP8X_HEIGHT = 7,
    VP8X_HAS_ALPHA = 0x10, /* Flags in its first byte. */
    VP8X_HAS_PROFILE = 0x20,
};
