/* Finds where each 8x8 block starts, and its DC coefficient.
 *
 * A thread block has a group, and a thread a piece. It walks the piece once to count its blocks and
 * add up their DC differences. A prefix sum of those gives the number of its first block and the DC
 * coefficients before it, and a second walk fills in the blocks.
 *
 * A group waits for results of earlier ones. Groups are handed out in the order in which thread
 * blocks start, so the earlier ones are always running. */
#include "gpu/jpeg/decoder_job.cuh"
#include "gpu/runtime/warp.cuh"

namespace
{

constexpr uint32_t THREADS = GROUP_PIECES;

__device__ tally operator+(tally a, tally b)
{
    return {a.blocks + b.blocks, {a.dc[0] + b.dc[0], a.dc[1] + b.dc[1], a.dc[2] + b.dc[2]}};
}

__device__ tally operator-(tally a, tally b)
{
    return {a.blocks - b.blocks, {a.dc[0] - b.dc[0], a.dc[1] - b.dc[1], a.dc[2] - b.dc[2]}};
}

/* Counts a block, and returns its component's sum. */
__device__ uint32_t count_block(tally &sum, const jpeg_job &job, uint32_t place, int difference)
{
    const uint32_t component = max(place + 1, job.luma_blocks) - job.luma_blocks;
    sum.blocks++;
#pragma unroll
    for (uint32_t c = 0; c < 3; c++)
        sum.dc[c] += c == component ? difference : 0;
    return component == 0 ? sum.dc[0] : component == 1 ? sum.dc[1] : sum.dc[2];
}

/* Lets other thread blocks see an entry, and all that this thread wrote before it. */
__device__ void publish(uint32_t &where, uint32_t entry)
{
    __threadfence();
    *static_cast<volatile uint32_t *>(&where) = entry;
}

__device__ uint32_t await(const volatile uint32_t &where)
{
    uint32_t entry;
    while ((entry = where) == JPEG_UNKNOWN_ENTRY)
        __nanosleep(40);
    __threadfence();
    return entry;
}

/* A binary search for the path that starts with `entry`. If none does, the final check fails. */
__device__ uint32_t find_path(const jpeg_span &span, uint32_t entry)
{
    uint32_t low = 0;
    for (uint32_t count = span.path_count; count > 1; count -= count / 2)
        if (span.entries[0][low + count / 2] <= entry)
            low += count / 2;
    return low;
}

/* This thread's entry, from the paths of decoder_search.cu. Each thread follows one of the first
 * span's paths through the whole group. All that then has to pass from group to group is which of
 * them is right. */
__device__ uint32_t join_paths(const jpeg_job &job, uint32_t group)
{
    static_assert(MAX_PATHS <= THREADS && MAX_PATHS <= 256);
    __shared__ uint8_t routes[GROUP_SPANS][MAX_PATHS];
    __shared__ uint32_t given, chosen;
    const jpeg_span *spans = job.spans + group * GROUP_SPANS;
    const uint32_t span_count = min(GROUP_SPANS, job.span_count - group * GROUP_SPANS);
    const bool has_route = threadIdx.x < spans[0].path_count;
    const uint32_t start = has_route ? spans[0].entries[0][threadIdx.x] : JPEG_UNKNOWN_ENTRY;
    uint32_t entry = start;
    for (uint32_t i = 0; has_route && i < span_count; i++) {
        const uint32_t path = routes[i][threadIdx.x] = (uint8_t)find_path(spans[i], entry);
        entry = spans[i].entries[SPAN_PIECES][path];
    }
    if (threadIdx.x == 0) {
        const jpeg_group *previous = job.groups + group - 1;
        given = group == 0                              ? 0
                : group == job.progress->guessed_groups ? previous->guessed_exit
                                                        : await(previous->searched_exit);
    }
    __syncthreads();
    /* The paths are sorted, and the first starts with 0. */
    if (threadIdx.x + 1 == (uint32_t)__syncthreads_count(has_route && start <= given)) {
        publish(job.groups[group].searched_exit, entry);
        chosen = threadIdx.x;
    }
    __syncthreads();
    if (group * GROUP_PIECES + threadIdx.x >= job.piece_count)
        return 0;
    const uint32_t span = threadIdx.x / SPAN_PIECES;
    return spans[span].entries[threadIdx.x % SPAN_PIECES][routes[span][chosen]];
}

/* An exclusive prefix sum across the thread block. Every thread of the block must call. */
__device__ tally sum_before(tally own)
{
    __shared__ tally warp_totals[THREADS / WARP];
    tally sum = {
        warp_running_sum(own.blocks),
        {warp_running_sum(own.dc[0]), warp_running_sum(own.dc[1]), warp_running_sum(own.dc[2])}};
    if (threadIdx.x % WARP == WARP - 1)
        warp_totals[threadIdx.x / WARP] = sum;
    __syncthreads();
    for (uint32_t warp = 0; warp < threadIdx.x / WARP; warp++)
        sum = sum + warp_totals[warp];
    return sum - own;
}

/* The sum over the part of the current restart interval that lies in earlier groups. The whole
 * first warp must call. */
__device__ tally sum_earlier_groups(const jpeg_job &job, uint32_t group)
{
    const uint32_t first = job.pieces[group * GROUP_PIECES].leader / GROUP_PIECES;
    tally sum = {};
    for (uint32_t earlier = first + threadIdx.x; earlier < group; earlier += WARP) {
        await(job.groups[earlier].exit);
        const volatile tally &tail = job.groups[earlier].tail;
        sum = sum + tally{tail.blocks, {tail.dc[0], tail.dc[1], tail.dc[2]}};
    }
    return {warp_sum(sum.blocks), {warp_sum(sum.dc[0]), warp_sum(sum.dc[1]), warp_sum(sum.dc[2])}};
}

/* The sum over the earlier pieces of this one's restart interval. It also publishes the group's
 * tail and exit. Every thread of the block must call. */
__device__ tally sum_in_interval(const jpeg_job &job, uint32_t group, uint32_t leader, tally own,
                                 uint32_t exit)
{
    __shared__ tally before[THREADS], carried;
    tally sum = before[threadIdx.x] = sum_before(own);
    __syncthreads();
    const bool began_here = leader >= group * GROUP_PIECES;
    if (began_here)
        sum = sum - before[leader % GROUP_PIECES];
    if (threadIdx.x == THREADS - 1) {
        job.groups[group].tail = sum + own;
        publish(job.groups[group].exit, exit);
    }
    if (threadIdx.x < WARP) {
        const tally earlier = sum_earlier_groups(job, group);
        if (threadIdx.x == 0)
            carried = earlier;
    }
    __syncthreads();
    return began_here ? sum : sum + carried;
}

/* False if a code is not valid, or the interval does not end with its last block. */
__device__ bool write_blocks(const jpeg_job &job, const code_tables &tables, jpeg_piece piece,
                             jpeg_piece next, uint32_t entry, tally sum)
{
    const uint32_t first = piece.interval * job.interval_blocks;
    const uint32_t count = min(job.interval_blocks, job.frame.total_blocks - first);
    bool valid = true;
    const auto write = [&](uint32_t place, uint32_t code, uint32_t bits, uint32_t after) {
        if (sum.blocks >= count)
            return false; /* This is the padding before a marker. */
        valid &= jpeg_code_advance(code) == 1;
        jpeg_block &block = job.blocks[first + sum.blocks];
        block = {after, (int16_t)count_block(sum, job, place, jpeg_code_value(code, bits))};
        return true;
    };
    const walk_result result = walk(job, tables, piece.start * 8, next.start * 8, entry, write);
    const int spare_bits = -((int)result.exit >> 3);
    if (next.interval == piece.interval)
        return valid && result.valid && spare_bits <= 0;
    return valid && result.valid && sum.blocks == count && spare_bits >= 0 && spare_bits < 8;
}

__global__ void __launch_bounds__(THREADS) index_kernel(jpeg_job job)
{
    __shared__ __align__(16) code_tables tables;
    __shared__ uint32_t group, exits[THREADS];
    if (threadIdx.x == 0)
        group = atomicAdd(&job.progress->indexed_groups, 1);
    copy_table(tables, job.tables->codes);
    __syncthreads();

    const uint32_t index = min(group * GROUP_PIECES + threadIdx.x, job.piece_count);
    const bool exists = index < job.piece_count;
    const jpeg_piece piece = job.pieces[index], next = job.pieces[index + exists];
    const uint32_t entry = group >= job.progress->guessed_groups ? join_paths(job, group)
                           : exists                              ? job.guesses[index]
                                                                 : 0;
    tally own = {};
    const auto count = [&](uint32_t place, uint32_t code, uint32_t bits, uint32_t) {
        count_block(own, job, place, jpeg_code_value(code, bits));
        return true;
    };
    const uint32_t exit = walk(job, tables, piece.start * 8, next.start * 8, entry, count).exit;
    exits[threadIdx.x] = exit;
    const tally sum = sum_in_interval(job, group, piece.leader, own, exit);
    if (!exists)
        return;

    const uint32_t expected = piece.leader == index ? 0
                              : threadIdx.x > 0     ? exits[threadIdx.x - 1]
                                                    : await(job.groups[group - 1].exit);
    if (entry != expected || !write_blocks(job, tables, piece, next, entry, sum))
        *job.doubtful = 1;
}

} // namespace

cudaError_t jpeg_launch_index(const jpeg_job &job, cudaStream_t stream)
{
    return launch(index_kernel, {job.group_count, THREADS}, stream, job);
}
