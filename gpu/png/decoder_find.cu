/* Searches a deflate stream for the headers of dynamic blocks, and cuts it into stretches there.
 *
 * Every bit is tried, by three tests of rising cost. One in five passes the first, one in a
 * thousand the second, and next to none but a true header the third. What is found is only a hint:
 * a false or a missed header costs time in decoder_inflate.cu, and changes no result. */
#include "gpu/png/decoder_header.cuh"

namespace
{

constexpr int THREADS = 256, BLOCK_WORDS = 8 * THREADS;

/* A bit for each of 32 positions at which the block's type is dynamic, and neither count of symbols
 * is too large, as it is when its top four bits are set. */
__device__ uint32_t plausible_starts(uint32_t word, uint32_t next)
{
    const auto bit = [&](int index) { return __funnelshift_r(word, next, index); };
    return ~bit(1) & bit(2) & ~(bit(4) & bit(5) & bit(6) & bit(7)) &
           ~(bit(9) & bit(10) & bit(11) & bit(12));
}

/* `spaces` has the share of the code space that any three lengths take. */
__device__ bool header_code_is_complete(const uint32_t (&words)[4], int bit, const uint8_t *spaces)
{
    const uint32_t first = __funnelshift_r(words[0], words[1], bit);
    const uint32_t second = __funnelshift_r(words[1], words[2], bit);
    const uint32_t third = __funnelshift_r(words[2], words[3], bit);
    const uint64_t lengths = header_code_lengths(
        first, __funnelshift_r(first, second, HEADER_COUNTS_BITS) |
                   (uint64_t)__funnelshift_r(second, third, HEADER_COUNTS_BITS) << 32);
    uint32_t space = 0;
#pragma unroll
    for (int shift = 0; shift < 57; shift += 9)
        space += spaces[lengths >> shift & 511];
    return space == HEADER_CODE_SPACE;
}

__global__ void __launch_bounds__(THREADS) find_headers(const __grid_constant__ decoder_job job)
{
    __shared__ uint8_t spaces[512];
    __shared__ uint32_t candidates[THREADS], candidate_count;
    for (uint32_t i = threadIdx.x; i < COUNT_OF(spaces); i += THREADS) {
        const auto space = [](uint32_t length) { return length ? HEADER_CODE_SPACE >> length : 0; };
        spaces[i] = space(i & 7) + space(i >> 3 & 7) + space(i >> 6);
    }
    if (threadIdx.x == 0)
        candidate_count = 0;
    __syncthreads();

    const uint32_t last = min((blockIdx.x + 1) * BLOCK_WORDS, job.end / 32);
    for (uint32_t i = blockIdx.x * BLOCK_WORDS + threadIdx.x; i < last; i += THREADS) {
        const uint32_t *at = job.stream + i, words[4] = {at[0], at[1], at[2], at[3]};
        for (uint32_t left = plausible_starts(words[0], words[1]); left; left &= left - 1) {
            const int bit = __ffs((int)left) - 1;
            if (!header_code_is_complete(words, bit, spaces))
                continue;
            const uint32_t index = atomicAdd(&candidate_count, 1U);
            if (index < THREADS) /* Dropping the rest bounds the work. */
                candidates[index] = 32 * i + bit;
        }
    }
    __syncthreads();

    if (threadIdx.x >= candidate_count)
        return;
    const uint32_t position = candidates[threadIdx.x];
    if (position >= ZLIB_HEADER_BITS &&
        read_dynamic_header(job.stream, position, [](uint32_t, uint32_t) {}))
        atomicMax(&job.headers[position / SECTOR_BITS], position);
}

constexpr int PLAN_THREADS = 512;

/* Deflate, a window of 32 KiB at most, no preset dictionary, and a valid checksum (RFC 1950). */
__device__ bool is_zlib_header(const uint8_t *bytes)
{
    return (bytes[0] & 0x8f) == 8 && !(bytes[1] & 0x20) && (bytes[0] << 8 | bytes[1]) % 31 == 0;
}

/* One thread block. A stretch that starts inside a block guesses that the last header before it is
 * that block's. With none before it, it guesses the fixed code. A bad file gets no stretches. */
__global__ void __launch_bounds__(PLAN_THREADS)
    plan_stretches(const __grid_constant__ decoder_job job)
{
    bool is_bad = !is_zlib_header(stream_bytes(job));
    for (uint32_t i = threadIdx.x; i < job.idat_count; i += PLAN_THREADS)
        is_bad |= job.crc_errors[i] != 0;
    if (__syncthreads_or(is_bad))
        return;

    uint32_t count = 0, earlier_header = 0;
    for (uint32_t first = 0; first < job.sector_count; first += PLAN_THREADS) {
        const uint32_t sector = first + threadIdx.x;
        const bool exists = sector < job.sector_count;
        const uint32_t own_header = exists ? job.headers[sector] : 0;
        const block_scan latest = block_max<PLAN_THREADS>(max(own_header, earlier_header));
        const uint32_t header = latest.running;
        const bool starts =
            exists && (sector == 0 || (sector - header / SECTOR_BITS) % STRETCH_SECTORS == 0);
        const block_scan number = block_sum<PLAN_THREADS>(starts);
        if (starts)
            job.starts[count + number.running - 1] =
                sector == 0  ? place{ZLIB_HEADER_BITS, BETWEEN_BLOCKS}
                : own_header ? place{own_header, BETWEEN_BLOCKS}
                             : place{sector * SECTOR_BITS, header ? header : FIXED_CODE};
        count += number.total;
        earlier_header = latest.total;
    }
    if (threadIdx.x == 0) {
        job.starts[count] = {job.end, BETWEEN_BLOCKS};
        job.progress->stretch_count = count;
    }
}

} // namespace

cudaError_t png_launch_find(const decoder_job &job, cudaStream_t stream)
{
    RETURN_IF_FAILED(
        launch(find_headers, {blocks_for(job.end, 32 * BLOCK_WORDS), THREADS}, stream, job));
    return launch(plan_stretches, {1, PLAN_THREADS}, stream, job);
}
