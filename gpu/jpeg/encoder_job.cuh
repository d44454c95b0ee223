/* How the device's JPEG encoder divides an image, and what its two kernels hand to one another.
 *
 * A block is 8x8 samples, and one thread's share. An MCU is the blocks of all components that cover
 * the same pixels. A tile is a run of MCUs in the scan's order, and one thread block's share.
 *
 *   encoder_tiles.cu  code_tiles  for each tile: from pixels to its Huffman-coded bits
 *   encoder_kept.cu   keep_tiles  in its place, if the file keeps some of its source's blocks
 *   encoder_scan.cu   join_tiles  finds where each tile's bits belong, and writes them there
 *
 * A zero byte follows each 0xff in a scan. Which bits make a byte depends on the length of all that
 * comes before, so a tile counts its 0xff bytes for each of the eight possible bit alignments. That
 * lets the second kernel place every tile with no thread block waiting for another. */
#pragma once

#include "gpu/jpeg/encoder.h"
#include "gpu/runtime/warp.cuh"

constexpr int TILE_BLOCKS = 192;
constexpr int TILE_WORDS = TILE_BLOCKS * 28; /* 14 bits a sample: enough for uniform noise. */
/* The last word is kept spare, so that code which shifts bits may touch one word too many. */
constexpr uint32_t MAX_TILE_BITS = (TILE_WORDS - 1) * 32;

struct alignas(8) tile_summary {
    uint32_t bits;       /* Over MAX_TILE_BITS if they did not fit, and then the rest is not set. */
    uint8_t first, last; /* Eight bits from each end. Ones fill up `first`, as they do a scan. */
    uint16_t ff_counts[8]; /* Among its whole bytes, if those start this many bits in. */
};

struct tile_store {
    uint32_t count;
    tile_summary *summaries;
    uint32_t *words; /* TILE_WORDS for each tile, highest bit first. */
};

/* Where they are in the encoder's scratch memory. */
tile_store tiles_of(const gpu_jpeg_encoder &encoder);

/* An exclusive prefix sum across the thread block, and the total. */
struct prefix_sum {
    uint32_t before, total;
};

/* Every thread of the thread block must call. `warp_totals` is shared memory, and must not be
 * written again until after another __syncthreads(). */
template <int WARPS>
__device__ __forceinline__ prefix_sum sum_across_threads(uint32_t value,
                                                         uint32_t (&warp_totals)[WARPS])
{
    const unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const uint32_t running = warp_running_sum(value);
    if (lane == WARP - 1)
        warp_totals[warp] = running;
    __syncthreads();
    const uint32_t one_total = lane < WARPS ? warp_totals[lane] : 0;
    return {warp_sum(lane < warp ? one_total : 0) + running - value, warp_sum(one_total)};
}

/* Marks each bit of `word` that starts a run of eight ones, which may go on into `next`. */
__device__ __forceinline__ uint32_t starts_of_ff(uint32_t word, uint32_t next)
{
#pragma unroll
    for (int run = 1; run < 8; run *= 2) {
        word &= __funnelshift_l(next, word, run);
        next &= next << run;
    }
    return word;
}
