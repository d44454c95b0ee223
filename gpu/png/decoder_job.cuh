/* How the device's PNG decoder divides a file, and what its kernels hand to one another.
 *
 * A deflate stream is a chain of blocks, each with its own Huffman codes, and nothing says where a
 * block or a token (a literal byte, or a copy of earlier bytes) starts. So the decoder guesses, and
 * then verifies its guesses. It cuts the stream into stretches, each one thread block's share,
 * which start at a likely block header if there is one nearby. Each is decoded once to learn where
 * it ends and how many bytes it holds, and again to write them.
 *
 *   decoder_join.cu      join_idats        for each segment: its payload and its share of a CRC
 *   decoder_find.cu      find_headers      for each bit: could a block start here?
 *                        plan_stretches    where each stretch starts
 *   decoder_inflate.cu   survey_stretches  for each stretch: its end and its size
 *                        chain_stretches   proves that each starts where the one before it ends
 *                        write_tokens      for each stretch: its tokens, where their bytes belong
 *   decoder_copies.cu    resolve_groups    for each group of bytes: the copies within it
 *                        resolve_windows   the last 32 KiB of each group, in order
 *                        gather_rows       the remaining copies, and the Adler-32
 *   decoder_unfilter.cu  unfilter_bands    for each 32 rows, as a wavefront
 *   decoder_expand.cu    look_up_rows      for a palette
 *                        widen_rows        for a transparent colour, or 16 bits */
#pragma once

#include "gpu/png/decoder.h"
#include "gpu/runtime/warp.cuh"

constexpr uint32_t ZLIB_HEADER_BITS = 16, ZLIB_TRAILER_BYTES = 4;
constexpr uint32_t WINDOW_BYTES = 32768; /* The farthest that a copy reaches back. */
constexpr uint32_t ADLER_MODULUS = 65521;

/* The search keeps one header for each sector of the stream. A stretch is cut short after
 * STRETCH_SECTORS without any, so that even a stream of one block is shared out. */
constexpr uint32_t SECTOR_BITS = 4096, STRETCH_SECTORS = 33;

/* All that decoding needs in order to go on from some bit of the stream. */
struct alignas(8) place {
    uint32_t position;
    uint32_t code; /* The position of the header that holds the block's codes, or one of these: */
};
constexpr uint32_t BETWEEN_BLOCKS = 0, FIXED_CODE = 1, LOST = 2;

__device__ inline bool operator==(place a, place b)
{
    return a.position == b.position && a.code == b.code;
}

/* The result of decoding a stretch without writing: from its first token or header, to the first of
 * the next stretch. */
struct survey {
    place entry, exit;
    uint32_t bytes;
};

struct proven_stretch {
    place entry;
    uint32_t offset; /* Of its first byte in the inflated stream. */
};

/* Each inflated byte has a 16-bit slot. A token is written in the slot of its first byte, and zeros
 * follow a copy. It is repeated at each multiple of SLOT_RUN, so that no warp has to look back. */
constexpr uint32_t SLOT_LITERAL = 0x100; /* Plus the byte. */
constexpr uint32_t SLOT_COPY = 0x8000;   /* Plus the distance less one. */
constexpr uint32_t THREAD_SLOTS = 8, SLOT_RUN = WARP * THREAD_SLOTS;
constexpr uint32_t STEP_SLOTS = 1024 * THREAD_SLOTS; /* What a thread block resolves at once. */

/* Starts as zeros. */
struct decoder_progress {
    uint32_t stretch_count;
    uint32_t is_chained;   /* If 0, later kernels do nothing and the host decodes the file. */
    uint32_t final_blocks; /* Those marked as the last. */
    uint32_t last_header;  /* Twice its position, plus one if it is so marked. */
    uint32_t bands_started;
    unsigned long long adler_plain, adler_weighted;
};

struct decoder_job {
    struct image target;
    uint32_t *doubtful;
    uint32_t idat_count, segment_count, sector_count;
    uint32_t end; /* The position of the Adler-32. */
    uint32_t row_bytes, inflated_bytes;
    uint32_t group_shift, group_count; /* A group has 2^group_shift bytes. */

    /* These three use the same memory, each after the one before is finished with. */
    const uint8_t *chunks;
    uint16_t *slots;
    uint8_t *unfiltered; /* Rows with the target's stride. The target itself, if they are final. */

    const png_segment *segments;
    uint32_t *stream;   /* The joined payloads. STREAM_OVERRUN more bytes are readable. */
    place *starts;      /* Of each stretch, and then the end. */
    survey *surveys[2]; /* The first attempts, and the second. */
    proven_stretch *proven;
    uint8_t *windows; /* The last WINDOW_BYTES of each group. */
    uint8_t *filters; /* Of each row. */

    /* These start as zeros. */
    decoder_progress *progress;
    uint32_t *crc_errors; /* Of each IDAT: its true CRC, XOR the file's. */
    uint32_t *headers;    /* The position of the last one in each sector. */
    uint64_t *band_edges; /* The last row of each band, on its way to the band below. */
};

/* A header that starts before the end may run on for 14 bits for each of 316 codewords. */
constexpr size_t STREAM_OVERRUN = 1024;

cudaError_t png_launch_join(const decoder_job &job, cudaStream_t stream);
cudaError_t png_launch_find(const decoder_job &job, cudaStream_t stream);
cudaError_t png_launch_inflate(const decoder_job &job, cudaStream_t stream);
cudaError_t png_launch_copies(const decoder_job &job, cudaStream_t stream);
cudaError_t png_launch_unfilter(const decoder_job &job, int pixel_bytes, cudaStream_t stream);
cudaError_t png_launch_expand(const decoder_job &job, const png_outline &outline,
                              cudaStream_t stream);

__device__ inline const uint8_t *stream_bytes(const decoder_job &job)
{
    return reinterpret_cast<const uint8_t *>(job.stream);
}

struct block_scan {
    uint32_t running, total; /* Over this thread and those before it; over all. */
};

/* An inclusive scan across a thread block, by an operation that zero leaves unchanged. Every thread
 * must call. */
template <int THREADS, typename Combine>
__device__ block_scan scan_block(uint32_t value, Combine combine)
{
    __shared__ uint32_t warp_totals[THREADS / WARP];
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(WHOLE_WARP, value, distance);
        value = combine(value, threadIdx.x % WARP >= distance ? earlier : 0);
    }
    if (threadIdx.x % WARP == WARP - 1)
        warp_totals[threadIdx.x / WARP] = value;
    __syncthreads();
    block_scan scan = {value, 0};
    for (unsigned warp = 0; warp < THREADS / WARP; warp++) {
        if (warp == threadIdx.x / WARP)
            scan.running = combine(scan.total, value);
        scan.total = combine(scan.total, warp_totals[warp]);
    }
    __syncthreads();
    return scan;
}

template <int THREADS> __device__ block_scan block_sum(uint32_t value)
{
    return scan_block<THREADS>(value, [](uint32_t a, uint32_t b) { return a + b; });
}

template <int THREADS> __device__ block_scan block_max(uint32_t value)
{
    return scan_block<THREADS>(value, [](uint32_t a, uint32_t b) { return max(a, b); });
}

template <int THREADS> __device__ uint32_t block_min(uint32_t value)
{
    return ~block_max<THREADS>(~value).total;
}
