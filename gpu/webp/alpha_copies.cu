/* Turns each segment of filtered alpha into literals and copies, in a warp.
 *
 * The lanes each look a short way ahead from one of the next 32 pixels, for a copy that costs less
 * than its literals. The warp takes literals up to the first that has one, follows that pixel's
 * sources to their ends, and takes the best. */
#include <initializer_list>

#include "gpu/runtime/warp.cuh"
#include "gpu/webp/alpha_job.cuh"
#include "gpu/webp/lanes.cuh"
#include "gpu/webp/logarithm.cuh"

namespace
{

constexpr int THREADS = 256;
constexpr uint32_t LOOK_AHEAD = 32;

/* The format's first codes for distances stand for pixels nearby: so many to the left, and up. Any
 * other distance has a code of NEARBY_CODES more than itself. */
constexpr int NEAR_SOURCES = 12, NEARBY_CODES = 120, LAST_CODE = (1 << 20) - 1;
static __device__ constexpr int8_t NEARBY[NEAR_SOURCES][2] = {{0, 1}, {1, 0},  {1, 1}, {-1, 1},
                                                              {0, 2}, {2, 0},  {1, 2}, {-1, 2},
                                                              {2, 1}, {-2, 1}, {2, 2}, {-2, 2}};
/* Far sources are found by so many residues: each key, in this zone and in the one before. */
constexpr int SHORT_KEY = 8, LONG_KEY = 48;
constexpr int FAR_SOURCES = 4, SOURCES = NEAR_SOURCES + FAR_SOURCES;

/* The eight residues from any position on. */
__device__ uint64_t eight_at(const uint8_t *residues, uint32_t position)
{
    const uint32_t *words = reinterpret_cast<const uint32_t *>(residues) + position / 4;
    const uint32_t shift = position % 4 * 8;
    return (uint64_t)__funnelshift_r(words[1], words[2], shift) << 32 |
           __funnelshift_r(words[0], words[1], shift);
}

/* Where a zone's table has the `length` residues at `position`. */
__device__ __forceinline__ uint32_t &slot_for(const alpha_job &job, uint32_t zone,
                                              uint32_t position, int length)
{
    uint64_t hash = 0;
    for (int i = 0; i < length; i += 8)
        hash = ((hash ^ hash >> 32) + eight_at(job.residues, position + i)) * 0x9e3779b97f4a7c15;
    return job.first_seen[zone << ZONE_SLOT_BITS | (uint32_t)(hash >> (64 - ZONE_SLOT_BITS))];
}

/* Only positions where the residue changes are entered, since runs would crowd the tables. */
__global__ void __launch_bounds__(THREADS) index_kernel(const __grid_constant__ alpha_job job)
{
    const uint32_t position = blockIdx.x * THREADS + threadIdx.x;
    if (job.state->translucent && position > 0 && position < job.state->length &&
        job.residues[position] != job.residues[position - 1])
        for (const int length : {SHORT_KEY, LONG_KEY})
            atomicMax(&slot_for(job, position / ZONE_PIXELS, position, length), ~position);
}

struct source {
    uint32_t distance, code; /* No distance if there is no such source. */
};

/* The nearby ones come first. */
__device__ __forceinline__ source source_for(const alpha_job &job, uint32_t position, int number)
{
    if (number < NEAR_SOURCES) {
        const uint32_t distance =
            max(NEARBY[number][0] + NEARBY[number][1] * (int)job.state->width, 1);
        return {distance <= position ? distance : 0, number + 1U};
    }
    const uint32_t zone = position / ZONE_PIXELS, back = (number - NEAR_SOURCES) % 2;
    const int key = number - NEAR_SOURCES < 2 ? SHORT_KEY : LONG_KEY;
    const uint32_t seen = back <= zone ? ~slot_for(job, zone - back, position, key) : UINT32_MAX;
    static_assert(2 * ZONE_PIXELS + NEARBY_CODES <= LAST_CODE);
    return {seen < position ? position - seen : 0, position - seen + NEARBY_CODES};
}

/* How many of the eight residues at `position` equal those `distance` before, up to the first that
 * does not. */
__device__ uint32_t equal_of_eight(const alpha_job &job, uint32_t position, uint32_t distance)
{
    const uint64_t unequal =
        eight_at(job.residues, position) ^ eight_at(job.residues, position - distance);
    return unequal ? (__ffsll((long long)unequal) - 1) / 8 : 8;
}

/* In one thread, up to LOOK_AHEAD. */
__device__ uint32_t short_length(const alpha_job &job, uint32_t position, uint32_t end, source from)
{
    const uint32_t most = from.distance ? min(end - position, LOOK_AHEAD) : 0;
    uint32_t length = 0;
    for (uint32_t equal = 8; equal == 8 && length < most; length += equal)
        equal = equal_of_eight(job, position + length, from.distance);
    return min(length, most);
}

/* By the whole warp. */
__device__ uint32_t full_length(const alpha_job &job, uint32_t position, uint32_t end,
                                uint32_t distance)
{
    for (uint32_t at = position + threadIdx.x * 8;; at += WARP * 8) {
        const uint32_t equal = at < end ? equal_of_eight(job, at, distance) : 0;
        const uint32_t stopped = __ballot_sync(WHOLE_WARP, equal < 8);
        if (stopped)
            return min(__shfl_sync(WHOLE_WARP, at + equal, __ffs((int)stopped) - 1), end) -
                   position;
    }
}

/* A forecast: a usual size for each of the two codewords, and the exact bits that follow them. */
__device__ int copy_cost(uint32_t length, uint32_t code)
{
    const int codewords = code <= 2 ? 8 : code <= NEARBY_CODES ? 9 : 11;
    return (codewords + (int)(prefix(length - 1).rest.count + prefix(code - 1).rest.count)) * BIT;
}

struct segment_memory {
    uint32_t counts[ALPHA_SYMBOLS];
    uint16_t literal_costs[LITERALS];
    int cost_before[WARP + LOOK_AHEAD + 1]; /* Of the literals from the first lane's pixel on. */
};

/* What a copy from this lane's pixel saves. Beyond LOOK_AHEAD, a pixel counts as a bit. */
__device__ int saving(const segment_memory &shared, int lane, uint32_t length, uint32_t code)
{
    constexpr int NO_COPY = -1000 * BIT;
    const uint32_t seen = min(length, LOOK_AHEAD);
    return length == 0 ? NO_COPY
                       : shared.cost_before[lane + seen] - shared.cost_before[lane] +
                             (int)(length - seen) * BIT - copy_cost(length, code);
}

__device__ void price_literals(segment_memory &shared, const alpha_job &job, uint32_t position,
                               uint32_t end)
{
    static_assert(LOOK_AHEAD == WARP);
    const auto cost = [&](uint32_t at) {
        return at < end ? shared.literal_costs[job.residues[at]] : 0;
    };
    const int first = cost(position + 2 * threadIdx.x),
              second = cost(position + 2 * threadIdx.x + 1);
    const int sum = warp_running_sum(first + second);
    shared.cost_before[2 * threadIdx.x + 1] = sum - second;
    shared.cost_before[2 * threadIdx.x + 2] = sum;
    __syncwarp();
}

/* The best copy from the pixel that lane `leader` looked at. Now each lane has a source. */
__device__ alpha_token best_copy(const segment_memory &shared, const alpha_job &job,
                                 uint32_t position, uint32_t end, int leader)
{
    const int lane = threadIdx.x;
    const source from = lane < SOURCES ? source_for(job, position, lane) : source{};
    uint32_t length = short_length(job, position, end, from);
    for (uint32_t open = __ballot_sync(WHOLE_WARP, length == LOOK_AHEAD); open; open &= open - 1) {
        const int owner = __ffs((int)open) - 1;
        const uint32_t full =
            full_length(job, position, end, __shfl_sync(WHOLE_WARP, from.distance, owner));
        length = lane == owner ? full : length;
        if (position + full == end)
            break;
    }
    const int rank = lane - saving(shared, leader, length, from.code) * WARP;
    return __shfl_sync(WHOLE_WARP, from.code << LENGTH_BITS | (length - 1),
                       least_of_lanes<1, WARP>(rank) & (WARP - 1));
}

__global__ void __launch_bounds__(WARP) parse_kernel(const __grid_constant__ alpha_job job)
{
    __shared__ segment_memory shared;
    if (!job.state->translucent)
        return;
    const int lane = threadIdx.x;
    for (int i = lane; i < ALPHA_SYMBOLS; i += WARP)
        shared.counts[i] = 0;
    for (int i = lane; i < LITERALS; i += WARP)
        shared.literal_costs[i] = job.state->literal_costs[i];
    if (lane == 0)
        shared.cost_before[0] = 0;

    alpha_token *tokens = job.tokens[blockIdx.x];
    uint32_t position = blockIdx.x * SEGMENT_PIXELS, count = 0;
    const uint32_t end = min(position + SEGMENT_PIXELS, job.state->length);
    while (position < end) {
        __syncwarp();
        price_literals(shared, job, position, end);
        const uint32_t own = position + lane;
        int most_saved = 0;
        if (own < end) {
#pragma unroll
            for (int number = 0; number < SOURCES; number++) {
                const source from = source_for(job, own, number);
                const uint32_t length = short_length(job, own, end, from);
                const uint32_t likely = length < LOOK_AHEAD ? length : 2 * LOOK_AHEAD;
                most_saved = max(most_saved, saving(shared, lane, likely, from.code));
            }
        }
        /* A copy is put off if the next pixel has a better one. */
        const int next_saves = __shfl_down_sync(WHOLE_WARP, most_saved, 1);
        const uint32_t starts =
            __ballot_sync(WHOLE_WARP, most_saved > 0 && most_saved + BIT >= next_saves);
        const int literals =
            starts ? __ffs((int)starts) - 1 : (int)min(end - position, (uint32_t)WARP);
        if (lane < literals) {
            tokens[count + lane] = job.residues[own];
            atomicAdd(&shared.counts[job.residues[own]], 1U);
        }
        position += literals;
        count += literals;
        if (!starts)
            continue;
        const alpha_token copy = best_copy(shared, job, position, end, literals);
        if (lane == 0) {
            tokens[count] = copy;
            atomicAdd(&shared.counts[LITERALS + length_of(copy).symbol], 1U);
            atomicAdd(&shared.counts[GREEN_SYMBOLS + distance_of(copy).symbol], 1U);
        }
        position += copy % (1 << LENGTH_BITS) + 1;
        count++;
    }
    __syncwarp();
    if (lane == 0)
        job.token_counts[blockIdx.x] = count;
    for (int i = lane; i < ALPHA_SYMBOLS; i += WARP)
        if (shared.counts[i])
            atomicAdd(&job.state->symbol_counts[i], shared.counts[i]);
}

} // namespace

cudaError_t alpha_launch_copies(const alpha_job &job, cudaStream_t stream)
{
    RETURN_IF_FAILED(launch(index_kernel, {blocks_for(job.pixels, THREADS), THREADS}, stream, job));
    return launch(parse_kernel, {job.segments, WARP}, stream, job);
}
