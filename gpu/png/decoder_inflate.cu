/* From the stretches of a deflate stream to its tokens, each in the slot of its first byte.
 *
 * All stretches are first *surveyed* in parallel: decoded from a guessed entry, with no output. One
 * thread block then goes through them in order. A survey whose entry equals the previous stretch's
 * exit is right; any other stretch it decodes again itself, as it must for consecutive stored
 * blocks. *Allowances* limit both kinds of work in proportion to the picture's size. */
#include "gpu/png/decoder_walk.cuh"

#include <limits.h>

namespace
{

/* The host cannot know the number of stretches, so each thread block may take several. */
constexpr uint32_t MOST_THREAD_BLOCKS = 1024;

/* Enough for a block in every 4 KiB of the picture, shared equally. zlib's are 16 KiB or more. */
__device__ int survey_allowance(const decoder_job &job)
{
    constexpr uint32_t SPARE_BLOCKS = 512, MOST_BLOCKS_EACH = 24;
    const uint32_t blocks = SPARE_BLOCKS + job.inflated_bytes / 4096;
    return (int)min(blocks / job.progress->stretch_count, MOST_BLOCKS_EACH) * HUFFMAN_COST;
}

/* Enough for a picture in zlib's shortest stored blocks, and a few others. */
__device__ int chain_allowance(const decoder_job &job)
{
    constexpr int SPARE_BLOCKS = 24;
    return SPARE_BLOCKS * HUFFMAN_COST + (int)(job.inflated_bytes / 16384) * HEADER_COST;
}

__device__ __forceinline__ survey walk_stretch(walker<false> &walker, uint32_t stretch, place entry)
{
    walker.offset = 0;
    const place exit = walker.walk(entry, walker.job.starts[stretch + 1].position);
    return {entry, exit, walker.offset};
}

__global__ void __launch_bounds__(WALK_THREADS)
    survey_stretches(const __grid_constant__ decoder_job job)
{
    __shared__ walk_memory memory;
    for (uint32_t i = blockIdx.x; i < job.progress->stretch_count; i += gridDim.x) {
        walker<false> walker = {job, memory, survey_allowance(job)};
        const place start = job.starts[i];
        const place entry = start.code == BETWEEN_BLOCKS ? start : walker.guess_entry(start);
        survey result = walk_stretch(walker, i, entry);
        /* A code whose codewords are nearly all one length, as for noise, is slow to synchronise,
         * and meanwhile finds false ends of its block. Ignoring those still gives the exit. */
        if (result.exit.code == LOST && entry.code > LOST) {
            walker.heeded = 0;
            walker.allowance = 1;
            result = {{0, LOST}, walk_stretch(walker, i, entry).exit, 0};
        }
        if (threadIdx.x == 0)
            job.surveys[0][i] = result;
    }
}

/* A guess inside a block is less likely to be right than the exit of the stretch before it, which
 * had far longer to synchronise. So where they differ, this tries the latter. */
__global__ void __launch_bounds__(WALK_THREADS)
    survey_again(const __grid_constant__ decoder_job job)
{
    __shared__ walk_memory memory;
    for (uint32_t i = blockIdx.x; i < job.progress->stretch_count; i += gridDim.x) {
        survey result = job.surveys[0][i];
        const bool guessed = job.starts[i].code != BETWEEN_BLOCKS;
        const place entry = guessed ? job.surveys[0][i - 1].exit : result.entry;
        if (entry.code != LOST && !(entry == result.entry)) {
            walker<false> walker = {job, memory, survey_allowance(job)};
            result = walk_stretch(walker, i, entry);
        }
        if (threadIdx.x == 0)
            job.surveys[1][i] = result;
    }
}

__global__ void __launch_bounds__(WALK_THREADS)
    chain_stretches(const __grid_constant__ decoder_job job)
{
    __shared__ walk_memory memory;
    walker<false> walker = {job, memory, chain_allowance(job)};
    const uint32_t count = job.progress->stretch_count;
    place at = {ZLIB_HEADER_BITS, BETWEEN_BLOCKS};
    uint32_t offset = 0;
    for (uint32_t i = 0; i < count && at.code != LOST && offset <= job.inflated_bytes; i++) {
        survey next = job.surveys[1][i];
        if (threadIdx.x == 0)
            job.proven[i] = {at, offset};
        if (!(next.entry == at) || next.exit.code == LOST)
            next = walk_stretch(walker, i, at);
        at = next.exit;
        offset += next.bytes;
    }
    const bool is_whole = at.code == BETWEEN_BLOCKS && round_up(at.position, 8) == job.end &&
                          offset == job.inflated_bytes;
    if (threadIdx.x == 0)
        *(is_whole ? &job.progress->is_chained : job.doubtful) = 1;
}

/* This repeats walks that have succeeded, so it needs no limit, and stays within the slots. */
__global__ void __launch_bounds__(WALK_THREADS)
    write_tokens(const __grid_constant__ decoder_job job)
{
    __shared__ walk_memory memory;
    const uint32_t count = job.progress->is_chained ? job.progress->stretch_count : 0;
    for (uint32_t i = blockIdx.x; i < count; i += gridDim.x) {
        walker<true> walker = {job, memory, INT_MAX, job.proven[i].offset};
        walker.walk(job.proven[i].entry, job.starts[i + 1].position);
    }
}

} // namespace

cudaError_t png_launch_inflate(const decoder_job &job, cudaStream_t stream)
{
    const launch_shape each_stretch = {MIN(job.sector_count, MOST_THREAD_BLOCKS), WALK_THREADS};
    RETURN_IF_FAILED(launch(survey_stretches, each_stretch, stream, job));
    RETURN_IF_FAILED(launch(survey_again, each_stretch, stream, job));
    RETURN_IF_FAILED(launch(chain_stretches, {1, WALK_THREADS}, stream, job));
    return launch(write_tokens, each_stretch, stream, job);
}
