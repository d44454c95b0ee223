/* A thread block's work on one tile, from its blocks' coefficients to its bits. No intermediate
 * result goes to global memory. encoder_job.cuh defines the terms.
 *
 * A block's DC coefficient is coded as its difference from the one before. So each thread block
 * also has the MCU before its tile, which costs less than waiting for its neighbour. */
#pragma once

#include "gpu/jpeg/encoder_block.cuh"

/* The symbols are luma's and chroma's, and the quantisers each component's. They travel as a
 * kernel's argument, which saves a copy. */
struct tile_job {
    struct shape shape; /* The file's. */
    mcu_grid grid;
    tile_store tiles;
    alignas(8) uint32_t symbols[SYMBOLS][2];
    uint8_t quantisers[64][3];
};

struct tile_memory {
    union {
        block_words blocks;
        uint32_t words[TILE_WORDS]; /* The tile's bits, once every block is coded. */
    };
    block_tables tables[3];
    int16_t dcs[TILE_BLOCKS];
    uint32_t warp_totals[TILE_BLOCKS / WARP];
    uint32_t ff_counts[4]; /* Two of the summary's in each. */
};

/* In place of the DC of a dummy block: a luma block of an MCU that is wholly outside the image.
 * libjpeg gives it the DC of the block before, and no AC. */
constexpr int16_t DUMMY = INT16_MIN;

__device__ inline void load_tables(tile_memory &memory, const tile_job &job)
{
    static_assert(SYMBOLS == TILE_BLOCKS && 64 * 3 == TILE_BLOCKS, "a thread copies one of each");
    const unsigned thread = threadIdx.x, index = thread / 3;
#pragma unroll
    for (int c = 0; c < 3; c++)
        memory.tables[c].symbols[thread] = job.symbols[thread][c > 0];
    memory.tables[thread % 3].set_quantiser(zigzag_index(index / 8, index % 8),
                                            job.quantisers[index][thread % 3]);
    if (thread < COUNT_OF(memory.ff_counts))
        memory.ff_counts[thread] = 0;
}

template <typename Layout> __device__ bool is_dummy(const tile_job &job, int mcu, int part)
{
    if (Layout::LUMA_BLOCKS == 1 || part >= Layout::LUMA_BLOCKS)
        return false;
    const int2 corner = job.grid.corner<Layout>(mcu);
    return corner.x + part % Layout::COLUMNS * 8 >= job.shape.width ||
           corner.y + part / Layout::COLUMNS * 8 >= job.shape.height;
}

/* The DC of the last block of the same component. An MCU's first block is never a dummy. */
template <typename Layout> __device__ int previous_dc(const tile_memory &memory, int part)
{
    const int step = part == 0                    ? Layout::BLOCKS - Layout::LUMA_BLOCKS + 1
                     : part < Layout::LUMA_BLOCKS ? 1
                                                  : Layout::BLOCKS;
    const int16_t *dc = memory.dcs + threadIdx.x - step;
    while (Layout::LUMA_BLOCKS > 1 && *dc == DUMMY)
        dc--;
    return *dc;
}

/* Adds a block's `count` bits to the tile's, which start as zeros. */
__device__ inline void append_bits(uint32_t *tile, uint32_t offset, const uint32_t *words,
                                   uint32_t count)
{
    uint32_t *out = tile + offset / 32, earlier = 0;
#pragma unroll 1
    for (uint32_t i = 0; i * 32 < count; i++) {
        atomicOr(out++, __funnelshift_r(words[i], earlier, offset));
        earlier = words[i];
    }
    if (const uint32_t rest = __funnelshift_r(0, earlier, offset))
        atomicOr(out, rest);
}

/* Copies the tile's bits out, and counts their 0xff bytes at each bit alignment. */
__device__ inline void store_bits(uint32_t *out, tile_memory &memory, uint32_t bits)
{
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i * 32 < bits; i += TILE_BLOCKS) {
        out[i] = memory.words[i];
        for (uint32_t starts = starts_of_ff(memory.words[i], memory.words[i + 1]); starts;
             starts &= starts - 1) {
            const unsigned skipped = (32 - __ffs((int)starts)) % 8U;
            atomicAdd(&memory.ff_counts[skipped / 2], 1U << skipped % 2 * 16);
        }
    }
}

__device__ inline tile_summary summarise(const tile_memory &memory, uint32_t bits)
{
    const uint32_t *end = memory.words + bits / 32;
    tile_summary summary;
    summary.bits = bits;
    summary.first = (uint8_t)(memory.words[0] >> 24 | 0xff >> min(bits, 8U));
    summary.last = (uint8_t)__funnelshift_l(end[0], bits < 32 ? 0 : end[-1], bits);
#pragma unroll
    for (int i = 0; i < 8; i++)
        summary.ff_counts[i] = (uint16_t)(memory.ff_counts[i / 2] >> i % 2 * 16);
    return summary;
}

/* Every thread calls with its block's bits. They overwrite memory.blocks. */
__device__ inline void finish_tile(const tile_store &tiles, tile_memory &memory,
                                   const uint32_t *words, uint32_t count)
{
    const prefix_sum bits = sum_across_threads(count, memory.warp_totals);
    if (bits.total > MAX_TILE_BITS) {
        if (threadIdx.x == 0)
            tiles.summaries[blockIdx.x] = {bits.total, 0, 0, {}};
        return;
    }
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i * 32 < bits.total + 32; i += TILE_BLOCKS)
        memory.words[i] = 0;
    __syncthreads();
    append_bits(memory.words, bits.before, words, count);
    __syncthreads();
    store_bits(tiles.words + (size_t)blockIdx.x * TILE_WORDS, memory, bits.total);
    __syncthreads();
    if (threadIdx.x == 0)
        tiles.summaries[blockIdx.x] = summarise(memory, bits.total);
}

__host__ __device__ constexpr int tile_mcus(int mcu_blocks)
{
    return TILE_BLOCKS / mcu_blocks - 1;
}

/* Which block a thread has. */
template <typename Layout> struct block_place {
    int first_mcu, mcu; /* The first is the one before the tile. */
    int part, component;
    bool exists, dummy;

    __device__ __forceinline__ explicit block_place(const tile_job &job)
        : first_mcu((int)blockIdx.x * tile_mcus(Layout::BLOCKS) - 1),
          mcu(first_mcu + (int)(threadIdx.x / Layout::BLOCKS)), part(threadIdx.x % Layout::BLOCKS),
          component(max(part - Layout::LUMA_BLOCKS + 1, 0)),
          exists(mcu >= 0 && mcu < job.grid.count),
          dummy(exists && is_dummy<Layout>(job, mcu, part))
    {
    }
    __device__ bool has_samples() const
    {
        return exists && !dummy;
    }
};

/* Every thread calls, with its block's coefficients in memory.blocks. A block that is not `codable`
 * makes the encoder give up. */
template <typename Layout>
__device__ __forceinline__ void code_tile(const tile_job &job, tile_memory &memory,
                                          const block_place<Layout> &place, block_outline block,
                                          bool codable = true)
{
    memory.dcs[threadIdx.x] = place.dummy ? DUMMY : (int16_t)block.dc;
    __syncthreads();

    uint32_t words[MAX_BLOCK_WORDS], count = 0; /* In local memory; few are ever touched. */
    if (!codable) {
        count = MAX_TILE_BITS + 1;
    } else if (place.exists && place.mcu > place.first_mcu) {
        const int difference = place.dummy ? 0 : block.dc - previous_dc<Layout>(memory, place.part);
        count = code_block(words, memory.blocks, memory.tables[place.component], difference,
                           block.nonzero);
    }
    finish_tile(job.tiles, memory, words, count);
}

tile_job tile_job_for(const gpu_jpeg_encoder &encoder, const jpeg_head &head);
