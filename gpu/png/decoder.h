/* The device's decoder for PNG files that are not interlaced. It accepts only a stream that zlib
 * would accept, with correct checksums and exactly the picture's bytes, so a cut or damaged file
 * never passes. It keeps no state, so any number of streams may each run one. */
#pragma once

#include <cuda_runtime_api.h>

#include "core/image.h"

C_API_BEGIN

/* A bit offset in the compressed stream, or a byte offset in the inflated one, fits 31 bits. */
#define GPU_PNG_MAX_DEFLATED (255 * MIB)
#define GPU_PNG_MAX_INFLATED (2047 * MIB)
enum { GPU_PNG_SEGMENT_BYTES = 4096 };

/* Up to GPU_PNG_SEGMENT_BYTES of one IDAT's payload. An empty IDAT has one empty segment. */
struct png_segment {
    uint32_t idat;     /* Counts from 0. */
    uint32_t from, to; /* Its offset in the chunks, and in the joined payloads. */
    uint32_t size;
    uint32_t before, after; /* The bytes of the same payload on either side of it. */
};

/* What the host has read from a file's chunks. */
struct png_outline {
    struct shape shape; /* Once decoded. */
    int bits, samples;  /* As stored: bits to a sample, and samples to a pixel. */
    bool indexed;       /* The samples are looked up in `palette`. */
    uint8_t palette[256][4];
    uint16_t key[3]; /* The transparent colour, if there is one channel more than is stored. */

    uint32_t idat_count, segment_count;
    size_t chunk_bytes;               /* From the first IDAT's length to the last one's CRC. */
    size_t deflated_bytes;            /* The payloads alone: at least 8. */
    size_t row_bytes, inflated_bytes; /* Only the second includes the rows' filter numbers. */
};

struct gpu_png {
    const struct png_outline *outline; /* Host memory. */
    /* Device memory of gpu_png_working_bytes(), 256-byte aligned. It starts with the chunks, and
     * has the segments at gpu_png_segments_offset(). The rest need not be cleared. */
    uint8_t *working;
    struct image target;
    /* Set to 1 if the pixels cannot be trusted, else left alone. May be in mapped host memory. */
    uint32_t *doubtful;
    cudaStream_t stream;
};

size_t gpu_png_working_bytes(const struct png_outline *outline);
size_t gpu_png_segments_offset(const struct png_outline *outline);

/* Enqueues the whole decode. Returns launch errors only. */
cudaError_t gpu_png_launch_decoder(const struct gpu_png *png);

C_API_END
