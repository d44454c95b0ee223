/* What the WebP encoder's kernels share. The colour is a VP8 key frame (RFC 6386):
 *
 *   planes.cu      turns pixels into macroblocks of Y, U and V
 *   wavefront.cu   predicts and quantises each macroblock from its finished neighbours
 *   decisions.cu   chooses the frame's probabilities, and spells everything as binary decisions
 *   arithmetic.cu  codes those, in pieces side by side
 *
 * Alpha is a lossless picture of its own, which alpha_job.cuh describes. deliver.cu joins the two.
 *
 * A *macroblock* is 16x16 pixels. It has 16 luma *blocks* of 4x4 samples, 4 of U and 4 of V. Its
 * luma is predicted either block by block, or *whole*; then the blocks' DC coefficients make a 25th
 * block. A *level* is a quantised coefficient. */
#pragma once

#include "gpu/runtime/launch.cuh"
#include "gpu/webp/encoder.h"
#include "gpu/webp/settings.h"
#include "gpu/webp/tables.cuh"

constexpr int MACROBLOCK_SIDE = 16;
constexpr int LUMA_BLOCKS = 16, CHROMA_BLOCKS = 8, SAMPLE_BLOCKS = 24, DCS_BLOCK = 24, BLOCKS = 25;

struct alignas(16) source_macroblock {
    uint8_t samples[SAMPLE_BLOCKS][16];
    bool hidden[SAMPLE_BLOCKS]; /* No visible pixel depends on the block. */
    float importance;           /* Of its errors, from 1 up. */
};

struct alignas(16) block_levels {
    int16_t at[16]; /* In zigzag order. */
};

/* Sets, with a bit for each block that has a level other than 0. A macroblock that has no block of
 * DCs passes on that bit of its neighbours, so `above` and `left` may have it from further off. */
struct nonzero_blocks {
    uint32_t own, above, left;
};

struct macroblock {
    nonzero_blocks nonzero;
    uint8_t luma_modes[LUMA_BLOCKS]; /* All alike if it is whole. */
    uint8_t chroma_mode;
    bool whole;
};

/* What a macroblock leaves for the row below: see wavefront.cu. */
constexpr int EDGE_WORDS = 10;

/* A frame has two streams of decisions. */
enum { MODE_PARTITION, TOKEN_PARTITION, PARTITIONS };
constexpr uint32_t MAX_MODE_PARTITION_BYTES = (1 << 19) - 1;

/* A bit, with the probability that it is 0. Certainty, which the format lacks, codes nothing. */
using decision = uint16_t;
__device__ constexpr decision make_decision(bool bit, int probability)
{
    return (decision)(probability << 1 | bit);
}
constexpr int CERTAIN = 256, EVEN_ODDS = 128;

constexpr int PIECE_DECISIONS = 1024;
constexpr int RANGES = 128; /* The states that the arithmetic coder can be in: 128 to 255. */

/* The coder's state, and how many bits it has moved on since some earlier point. */
struct coder_state {
    uint32_t range, position;
};

struct partition {
    uint32_t most_pieces, most_bytes;
    uint32_t *starts; /* For each macroblock: how many decisions it has, and then where they go. */
    decision *decisions;
    uint32_t (*piece_ends)[RANGES]; /* For each range at a piece's start: position << 8 | range. */
    coder_state *piece_starts;
    /* The coded bytes as one long number, most significant first, in 32-bit digits that have yet
     * to pass on their carries. */
    unsigned long long *digits;
};

/* The last piece may add zeros to one digit more than the bytes need. */
SHARED_INLINE uint32_t digit_count(uint32_t bytes)
{
    return bytes / 4 + 2;
}

/* It starts as zeros, and so do the edges, which follow it. */
struct frame_state {
    uint32_t detail; /* Below the count of macroblocks, the picture is a smooth one. */
    uint32_t rows_taken;
    uint32_t skipped; /* Macroblocks with no level but 0. */
    uint32_t bit_counts[TOKEN_PROBABILITIES][2];
    uint8_t probabilities[TOKEN_PROBABILITIES], skip_probability;
    /* Both are 0 for a partition that has no room; an empty one still has a piece. */
    uint32_t pieces[PARTITIONS], bytes[PARTITIONS];
};

/* The part of a picture that is being encoded. */
struct pixel_view {
    const uint8_t *pixels;
    size_t stride;
    struct shape shape;
};

struct vp8_job {
    pixel_view view;
    vp8_settings settings[2]; /* For a usual picture, and for a smooth one. */
    int columns, rows, count; /* Of macroblocks. */

    frame_state *state;
    unsigned long long *edges; /* EDGE_WORDS for each column. */
    source_macroblock *sources;
    macroblock *macroblocks;
    block_levels (*levels)[BLOCKS]; /* Only those of nonzero blocks are written. */
    partition partitions[PARTITIONS];
};

/* Once planes.cu has run. */
__device__ inline const vp8_settings &settings_of(const vp8_job &job)
{
    return job.settings[job.state->detail < (uint32_t)job.count];
}

/* Each field of the frame's header has a fixed place, padded with decisions that code nothing: the
 * settings, and a flag and a byte for each token probability and for that of skipping. */
constexpr int SETTINGS_DECISIONS = 64, UPDATE_DECISIONS = 9;
constexpr int HEADER_DECISIONS = SETTINGS_DECISIONS + (TOKEN_PROBABILITIES + 1) * UPDATE_DECISIONS;
constexpr int MOST_MODE_DECISIONS = 2 + 7 * LUMA_BLOCKS + 3; /* For one macroblock. */

/* For kernels that stride through their work: enough blocks to fill any GPU. */
inline unsigned striding_blocks(size_t items, size_t items_per_block)
{
    return MIN(blocks_for(items, items_per_block), 2048U);
}

cudaError_t vp8_launch_planes(const vp8_job &job, cudaStream_t stream);
cudaError_t vp8_launch_wavefront(const vp8_job &job, int first_row, int end_row,
                                 cudaStream_t stream);
cudaError_t vp8_launch_decisions(const vp8_job &job, cudaStream_t stream);
cudaError_t vp8_launch_arithmetic(const vp8_job &job, cudaStream_t stream);
