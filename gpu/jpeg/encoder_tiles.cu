/* The JPEG encoder's first kernel: a thread block turns the pixels of one tile into its bits, and
 * no intermediate result goes to global memory. encoder_job.cuh defines the terms.
 *
 * A block's DC coefficient is coded as its difference from the one before. So each thread block
 * also transforms the MCU before its tile, which costs less than waiting for its neighbour. */
#include "gpu/jpeg/encoder_block.cuh"

namespace
{

/* Index 0 of each pair is for luma, and 1 for chroma. The tables travel as a kernel's argument,
 * which saves a copy. */
struct tile_job {
    struct image image;
    mcu_grid grid;
    tile_store tiles;
    alignas(8) uint32_t symbols[SYMBOLS][2];
    uint8_t quantisers[64][2];
};

struct tile_memory {
    union {
        block_words blocks;
        uint32_t words[TILE_WORDS]; /* The tile's bits, once every block is coded. */
    };
    block_tables tables[2];
    int16_t dcs[TILE_BLOCKS];
    uint32_t warp_totals[TILE_BLOCKS / WARP];
    uint32_t ff_counts[4]; /* Two of the summary's in each. */
};

/* In place of the DC of a dummy block: a luma block of an MCU that is wholly outside the image.
 * libjpeg gives it the DC of the block before, and no AC. */
constexpr int16_t DUMMY = INT16_MIN;

__device__ void load_tables(tile_memory &memory, const tile_job &job)
{
    static_assert(SYMBOLS == TILE_BLOCKS, "a thread copies each symbol");
    const unsigned thread = threadIdx.x, index = thread / 2;
#pragma unroll
    for (int kind = 0; kind < 2; kind++)
        memory.tables[kind].symbols[thread] = job.symbols[thread][kind];
    if (index < 64)
        memory.tables[thread % 2].set_quantiser(zigzag_index(index / 8, index % 8),
                                                job.quantisers[index][thread % 2]);
    if (thread < COUNT_OF(memory.ff_counts))
        memory.ff_counts[thread] = 0;
}

template <typename Layout> __device__ bool is_dummy(const tile_job &job, int mcu, int part)
{
    if (Layout::SIDE == 1 || part >= Layout::LUMA_BLOCKS)
        return false;
    const int2 corner = job.grid.corner(mcu, 16);
    return corner.x + part % 2 * 8 >= job.image.shape.width ||
           corner.y + part / 2 * 8 >= job.image.shape.height;
}

/* The DC of the last block of the same component. An MCU's first block is never a dummy. */
template <typename Layout> __device__ int previous_dc(const tile_memory &memory, int part)
{
    const int step = part == 0                    ? Layout::BLOCKS - Layout::LUMA_BLOCKS + 1
                     : part < Layout::LUMA_BLOCKS ? 1
                                                  : Layout::BLOCKS;
    const int16_t *dc = memory.dcs + threadIdx.x - step;
    while (Layout::SIDE > 1 && *dc == DUMMY)
        dc--;
    return *dc;
}

/* Adds a block's `count` bits to the tile's, which start as zeros. */
__device__ void append_bits(uint32_t *tile, uint32_t offset, const uint32_t *words, uint32_t count)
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
__device__ void store_bits(uint32_t *out, tile_memory &memory, uint32_t bits)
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

__device__ tile_summary summarise(const tile_memory &memory, uint32_t bits)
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
__device__ void finish_tile(const tile_store &tiles, tile_memory &memory, const uint32_t *words,
                            uint32_t count)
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

template <typename Layout> constexpr int TILE_MCUS = TILE_BLOCKS / Layout::BLOCKS - 1;

template <typename Layout>
__global__ void __launch_bounds__(TILE_BLOCKS, 4) code_tiles(const __grid_constant__ tile_job job)
{
    __shared__ tile_memory memory;
    const int first_mcu = (int)blockIdx.x * TILE_MCUS<Layout> - 1;
    gather_samples<Layout>(memory.blocks, job.image, job.grid, first_mcu);
    load_tables(memory, job);
    __syncthreads();

    const int mcu = first_mcu + (int)(threadIdx.x / Layout::BLOCKS);
    const int part = threadIdx.x % Layout::BLOCKS;
    const block_tables &tables = memory.tables[part >= Layout::LUMA_BLOCKS];
    const bool exists = mcu >= 0 && mcu < job.grid.count;
    const bool dummy = exists && is_dummy<Layout>(job, mcu, part);
    const block_outline block =
        exists && !dummy ? transform_block(memory.blocks, tables) : block_outline{};
    memory.dcs[threadIdx.x] = dummy ? DUMMY : (int16_t)block.dc;
    __syncthreads();

    uint32_t words[MAX_BLOCK_WORDS], count = 0; /* In local memory; few are ever touched. */
    if (exists && mcu > first_mcu) {
        const int difference = dummy ? 0 : block.dc - previous_dc<Layout>(memory, part);
        count = code_block(words, memory.blocks, tables, difference, block.nonzero);
    }
    finish_tile(job.tiles, memory, words, count);
}

/* Calls `use` with an mcu_layout, for its type. */
template <typename Use> auto with_mcu_layout(struct shape shape, int quality, Use use)
{
    if (shape.channels == 1)
        return use(mcu_layout<1, 1>{});
    return jpeg_subsamples_chroma(shape, quality) ? use(mcu_layout<3, 2>{})
                                                  : use(mcu_layout<3, 1>{});
}

mcu_grid grid_of(struct shape shape, int quality)
{
    const size_t side = jpeg_subsamples_chroma(shape, quality) ? 16 : 8;
    const int columns = (int)div_up(shape.width, side);
    return {columns, columns * (int)div_up(shape.height, side)};
}

uint32_t count_tiles(struct shape shape, int quality)
{
    return with_mcu_layout(shape, quality, [&](auto layout) {
        return blocks_for(grid_of(shape, quality).count, TILE_MCUS<decltype(layout)>);
    });
}

void set_coding(tile_job &job, int kind, const jpeg_coding &coding)
{
    for (int i = 0; i < SYMBOLS; i++) {
        const int size = i < DC_SYMBOLS ? i / 16 : i - DC_SYMBOLS;
        const jpeg_symbol symbol = i < DC_SYMBOLS ? coding.ac[i % 16 * 16 + size] : coding.dc[size];
        job.symbols[i][kind] =
            (uint32_t)symbol.code << (size + LENGTH_BITS) | (symbol.length + size);
    }
    for (int i = 0; i < 64; i++)
        job.quantisers[i][kind] = coding.quantisers[i];
}

} // namespace

size_t gpu_jpeg_encoder_scratch_bytes(struct shape shape, int quality)
{
    return count_tiles(shape, quality) * (TILE_WORDS * sizeof(uint32_t) + sizeof(tile_summary));
}

tile_store tiles_of(const gpu_jpeg_encoder &encoder)
{
    const uint32_t count = count_tiles(encoder.image.shape, encoder.quality);
    auto *words = reinterpret_cast<uint32_t *>(encoder.scratch);
    return {count, reinterpret_cast<tile_summary *>(words + (size_t)count * TILE_WORDS), words};
}

cudaError_t gpu_jpeg_launch_tiles(const gpu_jpeg_encoder *encoder, const jpeg_head *head)
{
    const struct shape shape = encoder->image.shape;
    tile_job job = {encoder->image, grid_of(shape, encoder->quality), tiles_of(*encoder), {}, {}};
    set_coding(job, 0, head->luma);
    set_coding(job, 1, head->chroma);
    return with_mcu_layout(shape, encoder->quality, [&](auto layout) {
        return launch(code_tiles<decltype(layout)>, {job.tiles.count, TILE_BLOCKS}, encoder->stream,
                      job);
    });
}
