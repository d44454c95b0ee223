/* What the kernels share that code alpha. It is a lossless WebP picture whose green is the alpha,
 * with one set of Huffman codes. The format sees a picture as one long *line*, and a *segment* is a
 * stretch of that. No one filter suits all alpha, so four lines are made and the cheapest is sent.
 *
 *   alpha_filter.cu  makes the lines
 *   alpha_copies.cu  tries them, and turns each segment of the best into literals and copies
 *   alpha_pack.cu    makes the codes, and writes the bits */
#pragma once

#include "codec/png/deflate_header.h"
#include "gpu/webp/job.cuh"

constexpr int SEGMENT_PIXELS = 4096; /* The longest copy that the format has. */

/* A line's number has a bit for the ALPH chunk's gradient filter, and one for a transform after it.
 * That gives each *tile* its own predictor, except that unfiltered alpha which is only ever 0 or
 * 255 has eight pixels *packed* in each value instead. */
constexpr int PLAIN = 0, GRADIENT = 1, TRANSFORMED = 2, LINES = 4;
constexpr int TILE_BITS = 5, TILE_SIDE = 1 << TILE_BITS, PREDICTOR_BITS = 4;

/* One code has the literals and then the copies' lengths, and another their distances. */
constexpr int LITERALS = 256, GREEN_SYMBOLS = LITERALS + 24, DISTANCE_SYMBOLS = 40;
constexpr int ALPHA_SYMBOLS = GREEN_SYMBOLS + DISTANCE_SYMBOLS;

/* A literal is its value. A copy is its distance's code, which is 1 or more, above its length
 * less 1. */
using alpha_token = uint32_t;
constexpr int LENGTH_BITS = 12;

using bit_string = deflate_bits; /* Both formats send the lowest bit first. */

/* A length or a distance's code is sent as a symbol for its top two bits, and then its other bits.
 */
struct prefixed {
    uint32_t symbol;
    bit_string rest;
};

__device__ inline prefixed prefix(uint32_t less_one)
{
    if (less_one < 4)
        return {less_one, {0, 0}};
    const uint32_t count = 30 - __clz((int)less_one);
    return {2 * count + (less_one >> count), {less_one & ((1U << count) - 1), count}};
}

__device__ inline prefixed length_of(alpha_token copy)
{
    return prefix(copy % (1 << LENGTH_BITS));
}

__device__ inline prefixed distance_of(alpha_token copy)
{
    return prefix((copy >> LENGTH_BITS) - 1);
}

/* It starts as zeros. */
struct alpha_state {
    uint32_t residue_counts[LINES][LITERALS], trial_counts[LINES][ALPHA_SYMBOLS];
    uint32_t symbol_counts[ALPHA_SYMBOLS];
    int best_line;
    bool graded;      /* Some pixel is neither 0 nor 255. */
    bool translucent; /* If no pixel is, nothing more is done and the file has no ALPH chunk. */
    bit_string codewords[ALPHA_SYMBOLS];
    uint32_t header_bits, bytes; /* No bytes if they have no room. */
};

/* Far copies are found through tables of where each hash of some pixels first occurs. Each *zone*
 * of the line has its own, since a copy can reach back only about a million pixels. */
constexpr int ZONE_PIXELS = 1 << 18, ZONE_SLOT_BITS = 15;

struct alpha_job {
    pixel_view view;
    uint32_t pixels, segments, tiles, most_bytes;
    uint32_t header_words; /* At most. */

    alpha_state *state;
    uint32_t *first_seen[LINES]; /* Zeros at first; then the complement of a position. */
    uint8_t *residues[LINES];    /* Up to RESIDUE_SPARE bytes after each line may be read. */
    uint8_t *predictors[2];      /* For each tile: without the gradient filter, and with it. */
    alpha_token (*tokens)[SEGMENT_PIXELS];
    uint32_t *token_counts;
    uint32_t *starts; /* For each segment: how many bits it has, and then where they go. */
    uint32_t *words;  /* The ALPH chunk's payload. */
};

constexpr int RESIDUE_SPARE = 80;
constexpr int ALPHA_HEADER_BYTES = 1024; /* At most, without the tiles' predictors. */

struct alpha_line {
    const uint8_t *residues;
    uint32_t *first_seen;
    uint32_t width, length; /* Of a row, and of all of it. Packing shortens both. */
    bool tiled, packed;
};

/* Once it is known whether alpha is graded. */
__device__ inline alpha_line line_of(const alpha_job &job, int number)
{
    const bool packed = number == TRANSFORMED && !job.state->graded;
    const bool tiled = number & TRANSFORMED && !packed;
    const uint32_t width = (uint32_t)div_up(job.view.shape.width, packed ? 8 : 1);
    return {job.residues[number],
            job.first_seen[number],
            width,
            width * job.view.shape.height,
            tiled,
            packed};
}

cudaError_t alpha_launch_filter(const alpha_job &job, cudaStream_t stream);
cudaError_t alpha_launch_copies(const alpha_job &job, cudaStream_t stream);
cudaError_t alpha_launch_pack(const alpha_job &job, cudaStream_t stream);

/* In deliver.cu. `alpha` has no state if the picture has no alpha. */
cudaError_t webp_launch_delivery(const vp8_job &colour, const alpha_job &alpha, uint8_t *on_device,
                                 gpu_webp_parcel *parcel, size_t room, cudaStream_t stream);
