/* How the device's PNG encoder divides an image, and what its five kernels hand to one another.
 *
 * A cell is 32 bytes of a row, and one thread's share. Cells are numbered as they lie in memory. A
 * tile is 256 cells, and one block's share. A strip is up to 24 tiles, with one Huffman code and
 * one IDAT chunk. Tiles and strips may start anywhere in a row.
 *
 *   encoder_tokens.cu  choose_filters  for each band of rows
 *                      tokenise        for each tile: residuals, runs, token counts, Adler-32
 *   encoder_pack.cu    plan_strips     for each strip: its code, and where each tile's bits go
 *                      pack_tiles      for each tile: those bits
 *   encoder_seal.cu    seal_chunks     for each strip: the seams between tiles, length and CRC */
#pragma once

#include "codec/png/container.h"
#include "codec/png/deflate_block.h"
#include "codec/png/filter.h"
#include "gpu/runtime/warp.cuh"

constexpr int CELL_BYTES = IMAGE_ROW_ALIGNMENT, CELL_WORDS = CELL_BYTES / 4;
constexpr int TILE_CELLS = 256;
constexpr int MAX_STRIP_TILES = 24;
constexpr uint32_t ADLER_MODULUS = 65521;

struct alignas(16) cell_bytes {
    uint32_t words[CELL_WORDS];
};

/* Bit i is about the cell's byte i. */
struct alignas(8) cell_flags {
    uint32_t tokens; /* It is a token, rather than padding or the rest of a run. */
    uint32_t runs;   /* That token is DEFLATE_FIRST_RUN_TOKEN plus the byte. */
};

/* A dummy table entry for bytes that are not tokens. Counting or looking it up costs less than a
 * branch. */
constexpr uint32_t NO_TOKEN = DEFLATE_TOKENS;

/* What some bytes contribute to the two sums of the whole image's Adler-32 checksum. */
struct adler_terms {
    uint32_t plain, weighted;
};

struct png_tile {
    uint16_t counts[DEFLATE_TOKENS];
    adler_terms adler;
    uint32_t first_bit; /* From the start of the chunk's data. */
    /* The tile's last bits share a word with the next tile's first, and wait here until sealing. */
    uint32_t seam;
};

struct png_strip_code {
    deflate_block block;
    adler_terms adler;
};

struct png_job {
    struct image image;
    uint32_t row_cells, cell_count, tile_count, strip_tiles, strip_count;

    uint8_t *band_filters;
    cell_bytes *cells;
    cell_flags *flags;
    png_tile *tiles;
    png_strip_code *codes;
    uint32_t *data_bytes; /* Of each strip's chunk. */

    uint8_t *chunks;
    size_t *size;
};

cudaError_t png_launch_tokens(const png_job &job, cudaStream_t stream);
cudaError_t png_launch_pack(const png_job &job, cudaStream_t stream);
cudaError_t png_launch_seal(const png_job &job, cudaStream_t stream);

__device__ inline uint32_t tiles_in_strip(const png_job &job, uint32_t strip)
{
    return min(job.strip_tiles, job.tile_count - strip * job.strip_tiles);
}

__device__ inline uint32_t byte_of(const cell_bytes &cell, int index)
{
    return __byte_perm(cell.words[index / 4], 0, 0x4440 + index % 4);
}

/* Adds the whole warp's values to a sum in shared memory. */
template <typename Sum> __device__ void add_from_warp(Sum *sum, uint32_t value)
{
    value = warp_sum(value);
    if (threadIdx.x % WARP == 0 && value)
        atomicAdd(sum, Sum{value});
}

/* Adds the sizes of all chunks before this strip's to `*offset`, which is in shared memory and
 * starts at zero. Every thread of the block must call, and synchronise before reading it. */
__device__ inline void add_chunk_offset(unsigned long long *offset, const png_job &job,
                                        uint32_t strip)
{
#pragma unroll 1
    for (uint32_t base = 0; base < strip; base += blockDim.x) {
        const uint32_t earlier = base + threadIdx.x;
        add_from_warp(offset, earlier < strip ? PNG_CHUNK_OVERHEAD + job.data_bytes[earlier] : 0);
    }
}
