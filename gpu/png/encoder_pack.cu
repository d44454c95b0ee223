/* The second part of the PNG encoder: Huffman-codes the tokens of encoder_tokens.cu. A tile is one
 * thread block's share of the image, and a strip is up to 24 tiles with one Huffman code and one
 * IDAT chunk.
 *
 * plan_strips builds each strip's code from its token counts. Counts times code lengths give each
 * tile's exact size, and a prefix sum gives its position. So pack_tiles can assemble a tile's bits
 * in shared memory and write them straight to their final place. The word that two tiles share is
 * left for encoder_seal.cu to complete. */
#include "gpu/png/encoder_job.cuh"

namespace
{

static_assert(MAX_STRIP_TILES <= WARP, "one warp places a strip's tiles");
static_assert(TEAM_SIZE == DEFLATE_TOKENS, "a thread plans for each token");

__device__ uint32_t bytes_before_block(uint32_t strip)
{
    return strip == 0 ? PNG_ZLIB_HEADER_BYTES : 0;
}

__global__ void __launch_bounds__(TEAM_SIZE) plan_strips(const __grid_constant__ png_job job)
{
    __builtin_assume(threadIdx.x < TEAM_SIZE);
    __shared__ uint32_t counts[DEFLATE_TOKENS], tile_bits[WARP];
    __shared__ deflate_block block;
    __shared__ deflate_scratch scratch;
    const uint32_t strip = blockIdx.x, token = threadIdx.x, tile_count = tiles_in_strip(job, strip);
    png_tile *tiles = job.tiles + strip * job.strip_tiles;
    png_strip_code &code = job.codes[strip];

    const adler_terms adler = threadIdx.x < tile_count ? tiles[threadIdx.x].adler : adler_terms{};
    uint32_t in_tile[MAX_STRIP_TILES], in_strip = 0;
#pragma unroll
    for (uint32_t tile = 0; tile < MAX_STRIP_TILES; tile++) {
        in_tile[tile] = tile < tile_count ? tiles[tile].counts[token] : 0;
        in_strip += in_tile[tile];
    }
    counts[token] = in_strip;
    if (threadIdx.x < WARP)
        tile_bits[threadIdx.x] = 0;
    __syncthreads();

    deflate_plan_block(&block, counts, &scratch);
    const deflate_bits bits = block.tokens[token];
    code.block.tokens[token] = bits;
    if (threadIdx.x < DEFLATE_HEADER_WORDS)
        code.block.header.words[threadIdx.x] = block.header.words[threadIdx.x];
    uint32_t in_warp = 0; /* In lane i, this warp's share of the bits of tile i. */
#pragma unroll
    for (uint32_t tile = 0; tile < MAX_STRIP_TILES; tile++) {
        const uint32_t sum = warp_sum(in_tile[tile] * bits.count);
        in_warp = tile == threadIdx.x % WARP ? sum : in_warp;
    }
    atomicAdd(&tile_bits[threadIdx.x % WARP], in_warp);
    __syncthreads();

    if (threadIdx.x >= WARP)
        return;
    const uint32_t own_bits = tile_bits[threadIdx.x];
    const uint32_t end =
        8 * bytes_before_block(strip) + block.header.bit_count + warp_running_sum(own_bits);
    const adler_terms sums = {warp_sum(adler.plain) % ADLER_MODULUS,
                              warp_sum(adler.weighted) % ADLER_MODULUS};
    if (threadIdx.x < tile_count)
        tiles[threadIdx.x].first_bit = end - own_bits;
    if (threadIdx.x == tile_count - 1) {
        job.data_bytes[strip] = (uint32_t)deflate_block_bytes(end + block.end.count);
        code.block.end = block.end;
        code.adler = sums;
    }
}

struct cell_tokens {
    cell_bytes bytes;
    cell_flags flags;
    uint32_t filter; /* NO_TOKEN unless the cell starts a row. */
};

__device__ cell_tokens load_tokens(const png_job &job, uint32_t index)
{
    if (index >= job.cell_count)
        return {{}, {}, NO_TOKEN};
    const uint32_t column = index % job.row_cells, y = index / job.row_cells;
    return {job.cells[index], job.flags[index],
            column == 0 ? job.band_filters[y / PNG_BAND_ROWS] : NO_TOKEN};
}

/* The codes of four bytes, concatenated. They fit in 64 bits because a run's token is followed by
 * at least two bytes that have none. */
struct word_code {
    uint64_t value;
    uint32_t count;
};
static_assert(3 * HUFFMAN_MAX_LENGTH + DEFLATE_MAX_TOKEN_BITS <= 64);

__device__ word_code look_up(const cell_tokens &cell, int word, const deflate_bits *table)
{
    word_code joined = {};
#pragma unroll
    for (int i = 4 * word + 3; i >= 4 * word; i--) {
        const uint32_t token =
            byte_of(cell.bytes, i) + (cell.flags.runs & 1U << i ? DEFLATE_FIRST_RUN_TOKEN : 0);
        const deflate_bits bits = table[cell.flags.tokens & 1U << i ? token : NO_TOKEN];
        joined.value = joined.value << bits.count | bits.value;
        joined.count += bits.count;
    }
    return joined;
}

/* As deflate_put(), for up to three words, of which most codes need one. */
__device__ void put_code(uint32_t *words, uint32_t position, word_code code)
{
    const uint32_t low = (uint32_t)code.value, high = (uint32_t)(code.value >> 32);
    const uint32_t parts[] = {__funnelshift_l(0, low, position),
                              __funnelshift_l(low, high, position),
                              __funnelshift_l(high, 0, position)};
#pragma unroll
    for (int i = 0; i < 3; i++)
        if (parts[i])
            atomicOr(&words[position / 32 + i], parts[i]);
}

/* The most that a tile can take, which is when every byte is a literal with the longest code. The
 * extra words are for a strip's header and ending. */
constexpr int TILE_WORDS =
    TILE_CELLS * (1 + CELL_BYTES) * HUFFMAN_MAX_LENGTH / 32 + DEFLATE_HEADER_WORDS + 8;

/* One thread block for each tile. A strip's first tile also writes the deflate block's header, and
 * its last tile the ending. Since they store whole words, those two may overwrite part of the
 * chunk's type and CRC, which seal_chunks writes afterwards. */
__global__ void __launch_bounds__(TILE_CELLS) pack_tiles(const __grid_constant__ png_job job)
{
    __builtin_assume(threadIdx.x < TILE_CELLS);
    __shared__ deflate_bits table[NO_TOKEN + 1];
    __shared__ uint32_t words[TILE_WORDS], warp_bits[TILE_CELLS / WARP];
    __shared__ unsigned long long chunk_offset;
    const uint32_t strip = blockIdx.x / job.strip_tiles, place = blockIdx.x % job.strip_tiles;
    const bool is_first = place == 0, is_last = place == tiles_in_strip(job, strip) - 1;
    const png_strip_code &code = job.codes[strip];
    png_tile *tile = job.tiles + blockIdx.x;

    /* These count bits from the start of the chunk's data. */
    const uint32_t tokens_start = tile->first_bit;
    const uint32_t start = is_first ? 8 * bytes_before_block(strip) : tokens_start;
    const uint32_t end = is_last ? 8 * job.data_bytes[strip] : tile[1].first_bit;

    const cell_tokens tokens = load_tokens(job, blockIdx.x * TILE_CELLS + threadIdx.x);
    for (int token = (int)threadIdx.x; token < DEFLATE_TOKENS; token += TILE_CELLS)
        table[token] = code.block.tokens[token];
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < (end - start) / 32 + 3; i += TILE_CELLS)
        words[i] = 0;
    if (threadIdx.x == 0) {
        table[NO_TOKEN] = {};
        chunk_offset = 0;
    }
    __syncthreads();

    add_chunk_offset(&chunk_offset, job, strip);
    const deflate_bits filter = table[tokens.filter];
    word_code codes[CELL_WORDS];
    uint32_t cell_bits = filter.count;
#pragma unroll
    for (int i = 0; i < CELL_WORDS; i++) {
        codes[i] = look_up(tokens, i, table);
        cell_bits += codes[i].count;
    }
    const uint32_t within_warp = warp_running_sum(cell_bits), lane = threadIdx.x % WARP;
    if (lane == WARP - 1)
        warp_bits[threadIdx.x / WARP] = within_warp;
    __syncthreads();

    /* `words` is aligned as the output is, and `origin` is the bit where the data starts in it. */
    const size_t first_bit = 8 * (chunk_offset + PNG_CHUNK_PREFIX_BYTES) + start;
    const uint32_t origin = (uint32_t)(first_bit % 32) - start;
    const uint32_t cell_end = origin + tokens_start + within_warp +
                              warp_sum(lane < threadIdx.x / WARP ? warp_bits[lane] : 0);
    uint32_t position = cell_end - cell_bits;
    if (filter.count)
        deflate_put(words, position, filter.value);
    position += filter.count;
#pragma unroll
    for (const word_code &joined : codes) {
        put_code(words, position, joined);
        position += joined.count;
    }
    if (is_first && 32 * threadIdx.x < tokens_start - start)
        deflate_put(words, origin + start + 32 * threadIdx.x, code.block.header.words[threadIdx.x]);
    if (is_last && threadIdx.x == TILE_CELLS - 1) {
        deflate_put(words, cell_end, code.block.end.value);
        deflate_put(words, origin + end - 8 * DEFLATE_STORED_LENGTH_BYTES, DEFLATE_STORED_LENGTH);
    }
    __syncthreads();

    uint32_t *out = reinterpret_cast<uint32_t *>(job.chunks) + first_bit / 32;
    const uint32_t word_count = (origin + end + (is_last ? 31 : 0)) / 32;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < word_count; i += TILE_CELLS)
        out[i] = words[i];
    if (!is_last && threadIdx.x == 0)
        tile->seam = words[word_count];
}

} // namespace

cudaError_t png_launch_pack(const png_job &job, cudaStream_t stream)
{
    RETURN_IF_FAILED(launch(plan_strips, {job.strip_count, TEAM_SIZE}, stream, job));
    return launch(pack_tiles, {job.tile_count, TILE_CELLS}, stream, job);
}
