/* The JPEG encoder's second kernel joins the tiles' bits into the scan, with a zero byte after each
 * 0xff. encoder_job.cuh defines the terms.
 *
 * A byte of the scan belongs to the tile in which it starts. Every thread block sums the sizes of
 * all the tiles for itself, a round of THREADS at a time, and each warp then writes one tile of the
 * round. Its writes to host memory limit its speed, so it has few thread blocks. */
#include "gpu/jpeg/encoder_job.cuh"

namespace
{

constexpr int THREADS = 512, WARPS = THREADS / WARP, MAX_THREAD_BLOCKS = THREADS / WARPS;
constexpr int LANE_BYTES = sizeof(uint4), LANE_WORDS = LANE_BYTES / 4;
constexpr int WARP_BYTES = WARP * LANE_BYTES;

/* Which bytes of the scan a tile has. */
struct tile_bytes {
    uint32_t skipped_bits; /* They complete the last byte of the tile before. */
    uint32_t whole;        /* The number of bytes that lie wholly in the tile. */
    int seam;              /* One more that the next tile completes, or -1. */
    uint32_t stuffed_size;
    size_t offset; /* In the scan. */
};

/* All but the offset, for a tile that starts at bit `first_bit` of the scan (modulo 8). */
__device__ tile_bytes measure(const tile_store &tiles, uint32_t tile, uint32_t first_bit)
{
    const tile_summary &summary = tiles.summaries[tile];
    const uint32_t skipped = (0 - first_bit) % 8;
    const uint32_t bits = summary.bits - min(summary.bits, skipped);
    const int next = tile + 1 < tiles.count ? tiles.summaries[tile + 1].first : 0xff;
    const int seam = bits % 8 ? (summary.last << 8 | next) >> bits % 8 & 0xff : -1;
    const uint32_t size = bits / 8 + summary.ff_counts[skipped] + (seam >= 0) + (seam == 0xff);
    return {skipped, bits / 8, seam, size, 0};
}

/* Room for WARP_BYTES after byte stuffing, plus an offset that aligns them as in the scan. */
union staging {
    uint8_t bytes[LANE_BYTES + 2 * WARP_BYTES];
    uint4 vectors[1 + 2 * WARP];
};

/* Copies the staged bytes from `start` to `end` to `base` + `start` in the scan, as far as the part
 * holds them. Small writes waste the bus, so all but the ends go as aligned vectors. */
__device__ void write_staged(const scan_part &part, size_t base, const staging &staged,
                             uint32_t start, uint32_t end)
{
    const uint32_t lane = threadIdx.x % WARP;
    const size_t place = base - part.start; /* Wraps round to a huge number before the part. */
    const uint32_t first = (start + LANE_BYTES - 1) / LANE_BYTES, last = end / LANE_BYTES;
    for (uint32_t i = first + lane; i < last; i += WARP)
        if (place + i * LANE_BYTES < part.capacity)
            *reinterpret_cast<uint4 *>(part.bytes + (place + i * LANE_BYTES)) = staged.vectors[i];

    /* Half of the lanes look at the vector in which the bytes start, and half where they end. */
    const bool leading = lane < LANE_BYTES;
    const uint32_t i = leading ? lane : max(first, last) * LANE_BYTES + lane - LANE_BYTES;
    if (i >= start && i < end && leading == (i < first * LANE_BYTES) && place + i < part.capacity)
        part.bytes[place + i] = staged.bytes[i];
}

/* Byte `first` of the tile and those that follow, highest byte first, and zeros after the seam. */
__device__ void read_bytes(uint32_t (&out)[LANE_WORDS], const uint32_t *words,
                           const tile_bytes &tile, uint32_t first)
{
    uint32_t in[LANE_WORDS + 1];
#pragma unroll
    for (uint32_t i = 0; i <= LANE_WORDS; i++)
        in[i] = (first + 4 * i) * 8 < tile.skipped_bits + tile.whole * 8 ? words[first / 4 + i] : 0;
#pragma unroll
    for (uint32_t i = 0; i < LANE_WORDS; i++) {
        const int left = (int)tile.whole - (int)(first + 4 * i);
        out[i] = left < 0 ? 0 : __funnelshift_l(in[i + 1], in[i], tile.skipped_bits);
        if (left >= 0 && left < 4)
            out[i] = (out[i] & ~(UINT32_MAX >> 8 * left)) |
                     (uint32_t)max(tile.seam, 0) << 24 >> 8 * left;
    }
}

/* A whole warp calls. */
__device__ void write_tile(const scan_part &part, staging &staged, const uint32_t *words,
                           const tile_bytes &tile)
{
    const uint32_t lane = threadIdx.x % WARP;
    const size_t end = tile.offset + tile.stuffed_size;
    size_t offset = tile.offset;
    for (uint32_t done = 0; offset < end; done += WARP_BYTES) {
        uint32_t mine[LANE_WORDS], size = LANE_BYTES;
        read_bytes(mine, words, tile, done + lane * LANE_BYTES);
#pragma unroll
        for (const uint32_t word : mine)
            size += __popc(starts_of_ff(word, 0) & 0x80808080);
        const uint32_t start = offset % LANE_BYTES, running = warp_running_sum(size);

        uint8_t *out = staged.bytes + start + running - size;
#pragma unroll
        for (int i = 0; i < LANE_BYTES; i++) {
            const auto byte = (uint8_t)(mine[i / 4] >> (24 - i % 4 * 8));
            *out++ = byte;
            if (byte == 0xff)
                *out++ = 0;
        }
        __syncwarp();
        const uint32_t total =
            min(__shfl_sync(WHOLE_WARP, running, WARP - 1), (uint32_t)(end - offset));
        write_staged(part, offset - start, staged, start, start + total);
        offset += total;
        __syncwarp();
    }
}

__global__ void __launch_bounds__(THREADS)
    join_tiles(scan_part part, size_t *scan_size, tile_store tiles)
{
    __shared__ staging staged[WARPS];
    __shared__ tile_bytes chosen[WARPS];
    __shared__ uint32_t bit_totals[WARPS], byte_totals[WARPS];
    const uint32_t warp = threadIdx.x / WARP;
    uint32_t bits_before = 0; /* It may wrap round: only its last three bits matter. */
    size_t size = 0;
    for (uint32_t round = 0; round < tiles.count; round += THREADS) {
        const uint32_t tile = round + threadIdx.x;
        const uint32_t bits = tile < tiles.count ? tiles.summaries[tile].bits : 0;
        if (__syncthreads_or(bits > MAX_TILE_BITS)) {
            size = 0;
            break;
        }
        const prefix_sum bit_sum = sum_across_threads(bits, bit_totals);
        tile_bytes bytes = bits ? measure(tiles, tile, bits_before + bit_sum.before) : tile_bytes{};
        const prefix_sum byte_sum = sum_across_threads(bytes.stuffed_size, byte_totals);
        bytes.offset = size + byte_sum.before;
        bits_before += bit_sum.total;
        size += byte_sum.total;

        if (threadIdx.x / WARPS == blockIdx.x)
            chosen[threadIdx.x % WARPS] = bytes;
        __syncthreads();
        bytes = chosen[warp];
        if (bytes.offset < part.start + part.capacity &&
            bytes.offset + bytes.stuffed_size > part.start) {
            const size_t mine = round + blockIdx.x * WARPS + warp;
            write_tile(part, staged[warp], tiles.words + mine * TILE_WORDS, bytes);
        }
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *scan_size = size;
}

} // namespace

cudaError_t gpu_jpeg_launch_scan(const gpu_jpeg_encoder *encoder, scan_part part, size_t *size)
{
    const tile_store tiles = tiles_of(*encoder);
    const unsigned thread_blocks = MIN(blocks_for(tiles.count, WARPS), MAX_THREAD_BLOCKS);
    return launch(join_tiles, {thread_blocks, THREADS}, encoder->stream, part, size, tiles);
}
