/* From a deflate stream's tokens to a PNG's filtered rows.
 *
 * A copied byte may come from another copied byte, in chains as long as the picture. So the bytes
 * are cut into groups, and each group is first resolved as far as it can be alone: every slot then
 * holds a literal, or an index into the window, which is the last 32 KiB of the group before. Only
 * the windows have to be finished in order. After that, any byte is one look-up away. */
#include "codec/png/filter.h"
#include "gpu/png/decoder_job.cuh"

namespace
{

constexpr int THREADS = STEP_SLOTS / THREAD_SLOTS;

/* What a slot may hold besides a literal, once its token has been read. Each is plus an index. */
constexpr uint32_t IN_WINDOW = 0x8000, IN_STEP = 0x4000;

struct thread_slots {
    uint32_t values[THREAD_SLOTS];

    __device__ explicit thread_slots(uint4 packed)
    {
        const uint32_t pairs[] = {packed.x, packed.y, packed.z, packed.w};
#pragma unroll
        for (uint32_t i = 0; i < THREAD_SLOTS; i++)
            values[i] = pairs[i / 2] >> i % 2 * 16 & 0xffff;
    }

    __device__ uint4 packed() const
    {
        const auto pair = [&](int i) { return __byte_perm(values[i], values[i + 1], 0x5410); };
        return make_uint4(pair(0), pair(2), pair(4), pair(6));
    }
};

__device__ bool points_into_step(uint4 packed)
{
    const auto test = [](uint32_t pair) { return pair & ~(pair >> 1); }; /* And not IN_WINDOW. */
    return (test(packed.x) | test(packed.y) | test(packed.z) | test(packed.w)) & IN_STEP * 0x10001;
}

/* Gives each empty slot the token before it. A warp's first slot always has one. */
__device__ __forceinline__ void spread_tokens(thread_slots &slots)
{
    uint32_t last = 0;
#pragma unroll
    for (uint32_t value : slots.values)
        last = value ? value : last;
    const uint32_t earlier_lanes =
        __ballot_sync(WHOLE_WARP, last != 0) & ~(~0U << threadIdx.x % WARP);
    last = __shfl_sync(WHOLE_WARP, last, 31 - __clz((int)(earlier_lanes | 1)));
#pragma unroll
    for (uint32_t &value : slots.values)
        value = last = value ? value : last;
}

/* Replaces each copy by where it comes from, or by what is there if an earlier step resolved it. */
__device__ __forceinline__ void follow_copies(thread_slots &slots, const uint16_t *group, int step)
{
#pragma unroll
    for (int i = 0; i < (int)THREAD_SLOTS; i++) {
        uint32_t &value = slots.values[i];
        if (value < SLOT_COPY)
            continue;
        const int source = (int)(threadIdx.x * THREAD_SLOTS) + i - (int)(value - SLOT_COPY + 1);
        value = source >= 0          ? IN_STEP + source
                : step + source >= 0 ? group[step + source]
                                     : IN_WINDOW + WINDOW_BYTES + step + source;
    }
}

/* Pointer doubling: in each round, a slot that points at another takes that one's value, which
 * halves every chain. The rounds alternate between two buffers, to need only one barrier each. */
__device__ __forceinline__ uint4 shorten_chains(thread_slots slots)
{
    __shared__ uint4 buffers[2][THREADS];
    uint4 packed = slots.packed();
    for (int turn = 0;; turn = !turn) {
        buffers[turn][threadIdx.x] = packed;
        const bool is_open = points_into_step(packed);
        if (!__syncthreads_or(is_open))
            return packed;
        if (!is_open)
            continue;
        const auto *others = reinterpret_cast<const uint16_t *>(buffers[turn]);
#pragma unroll
        for (uint32_t &value : slots.values)
            if (value - IN_STEP < STEP_SLOTS)
                value = others[value - IN_STEP];
        packed = slots.packed();
    }
}

/* A thread block for each group, which it resolves in place, a step at a time. */
__global__ void __launch_bounds__(THREADS) resolve_groups(const __grid_constant__ decoder_job job)
{
    if (!job.progress->is_chained)
        return;
    const uint32_t first = blockIdx.x << job.group_shift;
    const uint32_t size = min(job.inflated_bytes - first, 1U << job.group_shift);
    uint16_t *group = job.slots + first;
    uint4 *own = reinterpret_cast<uint4 *>(group) + threadIdx.x;
    uint4 ahead = *own;
    for (uint32_t step = 0; step < size; step += STEP_SLOTS, own += THREADS) {
        thread_slots slots(ahead);
        if (step + STEP_SLOTS < size)
            ahead = own[THREADS];
        spread_tokens(slots);
        follow_copies(slots, group, (int)step);
        *own = shorten_chains(slots);
        __syncthreads();
    }
}

__device__ __forceinline__ uint32_t byte_of(uint32_t slot, const uint8_t *window)
{
    return slot >= IN_WINDOW ? window[slot - IN_WINDOW] : slot & 255;
}

__device__ __forceinline__ uint2 bytes_of(thread_slots slots, const uint8_t *window)
{
    uint32_t words[2] = {};
#pragma unroll
    for (uint32_t i = 0; i < THREAD_SLOTS; i++)
        words[i / 4] |= byte_of(slots.values[i], window) << i % 4 * 8;
    return make_uint2(words[0], words[1]);
}

/* One thread block. job.windows[n] comes before group n, so the first is never used. */
__global__ void __launch_bounds__(THREADS) resolve_windows(const __grid_constant__ decoder_job job)
{
    constexpr int STEPS = WINDOW_BYTES / STEP_SLOTS;
    __shared__ uint2 window[STEPS * THREADS];
    if (!job.progress->is_chained)
        return;
    uint4 ahead[STEPS];
    const auto fetch = [&](uint32_t group) {
        const uint16_t *slots = job.slots + (group << job.group_shift) - WINDOW_BYTES;
        for (int i = 0; i < STEPS; i++)
            ahead[i] = reinterpret_cast<const uint4 *>(slots)[i * THREADS + threadIdx.x];
    };
    fetch(1);
    for (uint32_t group = 1; group < job.group_count; group++) {
        uint2 bytes[STEPS];
        for (int i = 0; i < STEPS; i++)
            bytes[i] = bytes_of(thread_slots(ahead[i]), reinterpret_cast<uint8_t *>(window));
        if (group + 1 < job.group_count)
            fetch(group + 1);
        __syncthreads();
        auto *kept = reinterpret_cast<uint2 *>(job.windows + group * WINDOW_BYTES);
        for (int i = 0; i < STEPS; i++)
            kept[i * THREADS + threadIdx.x] = window[i * THREADS + threadIdx.x] = bytes[i];
        __syncthreads();
    }
}

constexpr int GATHER_WARPS = 8;
constexpr uint32_t GATHER_BYTES = 2048; /* Of a row, for each warp. */

/* Puts the rows into the target, still filtered, and their filters' numbers aside. Adler-32 is two
 * sums: of the bytes, and of each byte times the number of bytes from it to the end. */
__global__ void __launch_bounds__(GATHER_WARPS *WARP)
    gather_rows(const __grid_constant__ decoder_job job)
{
    const uint32_t y = blockIdx.y * GATHER_WARPS + threadIdx.x / WARP, lane = threadIdx.x % WARP;
    if (y >= (uint32_t)job.target.shape.height || !job.progress->is_chained)
        return;
    const auto byte_at = [&](uint32_t offset) {
        return byte_of(job.slots[offset], job.windows + (offset >> job.group_shift) * WINDOW_BYTES);
    };
    const uint32_t left = blockIdx.x * GATHER_BYTES, size = min(job.row_bytes - left, GATHER_BYTES);
    const uint32_t first = y * (job.row_bytes + 1) + 1 + left;
    uint8_t *__restrict__ out = image_row(&job.target, (int)y) + left;

    uint32_t plain = 0, by_index = 0;
#pragma unroll 2
    for (uint32_t x = 4 * lane; x < size; x += 4 * WARP) {
        uint32_t word = 0;
#pragma unroll
        for (uint32_t i = 0; i < 4; i++) {
            const uint32_t byte = x + i < size ? byte_at(first + x + i) : 0;
            word |= byte << 8 * i;
            plain += byte;
            by_index += byte * (x + i);
        }
        *reinterpret_cast<uint32_t *>(out + x) = word;
    }
    plain = warp_sum(plain);
    by_index = warp_sum(by_index);
    if (lane > 0)
        return;
    const uint32_t filter = left == 0 ? job.filters[y] = byte_at(first - 1) : 0;
    if (filter >= PNG_FILTERS)
        *job.doubtful = 1;
    const uint64_t weighted =
        (uint64_t)(plain + filter) * (job.inflated_bytes - first) - by_index + filter;
    atomicAdd(&job.progress->adler_plain, (unsigned long long)plain + filter);
    atomicAdd(&job.progress->adler_weighted, (unsigned long long)(weighted % ADLER_MODULUS));
}

} // namespace

cudaError_t png_launch_copies(const decoder_job &job, cudaStream_t stream)
{
    RETURN_IF_FAILED(launch(resolve_groups, {job.group_count, THREADS}, stream, job));
    if (job.group_count > 1)
        RETURN_IF_FAILED(launch(resolve_windows, {1, THREADS}, stream, job));
    const dim3 grid(blocks_for(job.row_bytes, GATHER_BYTES),
                    blocks_for(job.target.shape.height, GATHER_WARPS));
    return launch(gather_rows, {grid, GATHER_WARPS * WARP}, stream, job);
}
