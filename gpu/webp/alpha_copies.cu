/* Turns each segment of a line into literals and copies, in a warp. A *trial* does so first for
 * short pieces of every line, to learn which line is cheapest.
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
/* The trial is bounded, and its pieces are short because a warp is slow at one. */
constexpr uint32_t TRIAL_PIECES = 256, PIECE_PIXELS = SEGMENT_PIXELS / 4;

/* The format's first codes for distances stand for pixels nearby: so many to the left, and up. Any
 * other distance has a code of NEARBY_CODES more than itself. */
constexpr int NEAR_SOURCES = 27, NEARBY_CODES = 120, LAST_CODE = (1 << 20) - 1;
static __device__ constexpr int8_t NEARBY[NEAR_SOURCES][2] = {
    {0, 1},  {1, 0},  {1, 1},  {-1, 1}, {0, 2}, {2, 0}, {1, 2},  {-1, 2}, {2, 1},
    {-2, 1}, {2, 2},  {-2, 2}, {0, 3},  {3, 0}, {1, 3}, {-1, 3}, {3, 1},  {-3, 1},
    {2, 3},  {-2, 3}, {3, 2},  {-3, 2}, {0, 4}, {4, 0}, {1, 4},  {-1, 4}, {4, 1}};
/* Far sources are found by so many residues: each key, in this zone and in the one before. */
constexpr int SHORT_KEY = 8, LONG_KEY = 48, FAR_SOURCES = 4;
/* One more is the latest place with the same four residues, back to HISTORY before the segment. */
constexpr int RECENT_SLOT_BITS = 11;
constexpr uint32_t HISTORY = 4096;
/* Sources are numbered: the far ones, the recent one, and the near ones. Only the first few are
 * looked at to see where a copy should start. */
constexpr int RECENT_SOURCE = FAR_SOURCES, FIRST_NEAR_SOURCE = RECENT_SOURCE + 1;
constexpr int LIKELY_SOURCES = FIRST_NEAR_SOURCE + 11;
static_assert(FIRST_NEAR_SOURCE + NEAR_SOURCES == WARP);

/* The eight residues from any position on. */
__device__ uint64_t eight_at(const uint8_t *residues, uint32_t position)
{
    const uint32_t *words = reinterpret_cast<const uint32_t *>(residues) + position / 4;
    const uint32_t shift = position % 4 * 8;
    return (uint64_t)__funnelshift_r(words[1], words[2], shift) << 32 |
           __funnelshift_r(words[0], words[1], shift);
}

/* Where a zone's table has the `length` residues at `position`. */
__device__ __forceinline__ uint32_t &slot_for(const alpha_line &line, uint32_t zone,
                                              uint32_t position, int length)
{
    uint64_t hash = 0;
    for (int i = 0; i < length; i += 8)
        hash = ((hash ^ hash >> 32) + eight_at(line.residues, position + i)) * 0x9e3779b97f4a7c15;
    return line.first_seen[zone << ZONE_SLOT_BITS | (uint32_t)(hash >> (64 - ZONE_SLOT_BITS))];
}

/* Enters the positions where the residue changes, since runs would crowd the tables. It also counts
 * residues, but not in runs: copies will cover those. blockIdx.y is the line. */
__global__ void __launch_bounds__(THREADS) index_kernel(const __grid_constant__ alpha_job job)
{
    static_assert(THREADS == LITERALS);
    __shared__ uint32_t counts[LITERALS];
    if (!job.state->translucent)
        return;
    const alpha_line line = line_of(job, blockIdx.y);
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (uint32_t position = blockIdx.x * THREADS + threadIdx.x; position < line.length;
         position += gridDim.x * THREADS) {
        const uint8_t residue = line.residues[position];
        if (reinterpret_cast<const uint64_t *>(line.residues)[position / 8] !=
            residue * 0x0101010101010101U)
            atomicAdd(&counts[residue], 1U);
        if (position > 0 && residue != line.residues[position - 1])
            for (const int length : {SHORT_KEY, LONG_KEY})
                atomicMax(&slot_for(line, position / ZONE_PIXELS, position, length), ~position);
    }
    __syncthreads();
    if (counts[threadIdx.x])
        atomicAdd(&job.state->residue_counts[blockIdx.y][threadIdx.x], counts[threadIdx.x]);
}

struct segment_memory {
    uint32_t counts[ALPHA_SYMBOLS];
    uint16_t costs[ALPHA_SYMBOLS]; /* A forecast of each codeword, in the units of logarithm.cuh. */
    int cost_before[WARP + LOOK_AHEAD + 1]; /* Of the literals from the first lane's pixel on. */
    uint32_t recent[1 << RECENT_SLOT_BITS]; /* The latest position with each hash, or 0. */
};

__device__ uint32_t recent_slot(const alpha_line &line, uint32_t position)
{
    return (uint32_t)eight_at(line.residues, position) * 0x9e3779b9U >> (32 - RECENT_SLOT_BITS);
}

/* By the whole warp. As in the zones' tables, runs are left out. */
__device__ void remember(segment_memory &shared, const alpha_line &line, uint32_t from, uint32_t to)
{
    for (uint32_t at = max(from, 1U) + threadIdx.x; at < to; at += WARP)
        if (line.residues[at] != line.residues[at - 1])
            atomicMax(&shared.recent[recent_slot(line, at)], at);
}

struct source {
    uint32_t distance, code; /* No distance if there is no such source. */
};

__device__ __forceinline__ source source_for(const segment_memory &shared, const alpha_line &line,
                                             uint32_t position, int number)
{
    if (number >= FIRST_NEAR_SOURCE) {
        const int near = number - FIRST_NEAR_SOURCE;
        const uint32_t distance = max(NEARBY[near][0] + NEARBY[near][1] * (int)line.width, 1);
        return {distance <= position ? distance : 0, near + 1U};
    }
    const uint32_t zone = position / ZONE_PIXELS, back = number % 2;
    uint32_t seen = position;
    if (number == RECENT_SOURCE) {
        const uint32_t latest = shared.recent[recent_slot(line, position)];
        seen = latest ? latest : position;
    } else if (back <= zone) {
        seen = ~slot_for(line, zone - back, position, number < 2 ? SHORT_KEY : LONG_KEY);
    }
    static_assert(2 * ZONE_PIXELS + NEARBY_CODES <= LAST_CODE);
    return {seen < position ? position - seen : 0, position - seen + NEARBY_CODES};
}

/* How many of the eight residues at `position` equal those `distance` before, up to the first that
 * does not. */
__device__ uint32_t equal_of_eight(const alpha_line &line, uint32_t position, uint32_t distance)
{
    const uint64_t unequal =
        eight_at(line.residues, position) ^ eight_at(line.residues, position - distance);
    return unequal ? (__ffsll((long long)unequal) - 1) / 8 : 8;
}

/* In one thread, up to LOOK_AHEAD. */
__device__ uint32_t short_length(const alpha_line &line, uint32_t position, uint32_t end,
                                 source from)
{
    const uint32_t most = from.distance ? min(end - position, LOOK_AHEAD) : 0;
    uint32_t length = 0;
    for (uint32_t equal = 8; equal == 8 && length < most; length += equal)
        equal = equal_of_eight(line, position + length, from.distance);
    return min(length, most);
}

/* By the whole warp. */
__device__ uint32_t full_length(const alpha_line &line, uint32_t position, uint32_t end,
                                uint32_t distance)
{
    for (uint32_t at = position + threadIdx.x * 8;; at += WARP * 8) {
        const uint32_t equal = at < end ? equal_of_eight(line, at, distance) : 0;
        const uint32_t stopped = __ballot_sync(WHOLE_WARP, equal < 8);
        if (stopped)
            return min(__shfl_sync(WHOLE_WARP, at + equal, __ffs((int)stopped) - 1), end) -
                   position;
    }
}

/* By the whole warp: the codewords of a code with such counts. None is shorter than a bit, so even
 * the commonest symbol leaves half of the code to the others. */
__device__ void price_code(uint16_t *costs, const uint32_t *counts, int symbols)
{
    uint32_t sum = 0, most = 0;
    for (int i = threadIdx.x; i < symbols; i += WARP) {
        sum += counts[i];
        most = max(most, counts[i]);
    }
    sum = warp_sum(sum);
    const uint32_t others = sum - ~least_of_lanes<1, WARP>(~most);
    const int all = scaled_log2(2 * min(sum, 2 * others) + 16);
    for (int i = threadIdx.x; i < symbols; i += WARP)
        costs[i] = (uint16_t)max(all - scaled_log2(2 * counts[i] + 1), BIT);
}

/* A copy's codewords have their usual sizes: nearer distances are cheaper, and straight up most. */
__device__ void price_symbols(uint16_t *costs, const uint32_t *residue_counts)
{
    price_code(costs, residue_counts, LITERALS);
    for (int i = LITERALS + threadIdx.x; i < ALPHA_SYMBOLS; i += WARP) {
        const int distance = i - GREEN_SYMBOLS;
        costs[i] = (distance < 0 ? 5 : distance < 8 ? min(2 * distance + 1, 4) : 6) * BIT;
    }
    __syncwarp();
}

__device__ int copy_cost(const segment_memory &shared, uint32_t length, uint32_t code)
{
    const prefixed run = prefix(length - 1), distance = prefix(code - 1);
    return shared.costs[LITERALS + run.symbol] + shared.costs[GREEN_SYMBOLS + distance.symbol] +
           (int)(run.rest.count + distance.rest.count) * BIT;
}

/* What a copy from this lane's pixel saves. Beyond LOOK_AHEAD, a pixel counts as a bit. */
__device__ int saving(const segment_memory &shared, int lane, uint32_t length, uint32_t code)
{
    constexpr int NO_COPY = -1000 * BIT;
    const uint32_t seen = min(length, LOOK_AHEAD);
    return length == 0 ? NO_COPY
                       : shared.cost_before[lane + seen] - shared.cost_before[lane] +
                             (int)(length - seen) * BIT - copy_cost(shared, length, code);
}

__device__ void price_literals(segment_memory &shared, const alpha_line &line, uint32_t position,
                               uint32_t end)
{
    static_assert(LOOK_AHEAD == WARP);
    const auto cost = [&](uint32_t at) { return at < end ? shared.costs[line.residues[at]] : 0; };
    const int first = cost(position + 2 * threadIdx.x),
              second = cost(position + 2 * threadIdx.x + 1);
    const int sum = warp_running_sum(first + second);
    shared.cost_before[2 * threadIdx.x + 1] = sum - second;
    shared.cost_before[2 * threadIdx.x + 2] = sum;
    __syncwarp();
}

/* The best copy from the pixel that lane `leader` looked at. Now each lane has a source. */
__device__ alpha_token best_copy(const segment_memory &shared, const alpha_line &line,
                                 uint32_t position, uint32_t end, int leader)
{
    const int lane = threadIdx.x;
    const source from = source_for(shared, line, position, lane);
    uint32_t length = short_length(line, position, end, from);
    /* Near sources go first, since they cost less and one that reaches the end ends the search. */
    constexpr uint32_t NEAR_LANES = WHOLE_WARP << FIRST_NEAR_SOURCE;
    for (uint32_t open = __ballot_sync(WHOLE_WARP, length == LOOK_AHEAD); open;) {
        const int owner = __ffs((int)(open & NEAR_LANES ? open & NEAR_LANES : open)) - 1;
        open ^= 1U << owner;
        const uint32_t full =
            full_length(line, position, end, __shfl_sync(WHOLE_WARP, from.distance, owner));
        length = lane == owner ? full : length;
        if (position + full == end)
            break;
    }
    const int rank = lane - saving(shared, leader, length, from.code) * WARP;
    return __shfl_sync(WHOLE_WARP, from.code << LENGTH_BITS | (length - 1),
                       least_of_lanes<1, WARP>(rank) & (WARP - 1));
}

/* By the whole warp, once it has the costs. Takes the tokens that start in `pixels` from `first`
 * on, adds them to `symbol_counts`, and returns how many there are. A trial has nowhere to put
 * them. */
__device__ __forceinline__ uint32_t parse(segment_memory &shared, const alpha_line &line,
                                          uint32_t first, uint32_t pixels, alpha_token *tokens,
                                          uint32_t *symbol_counts)
{
    const int lane = threadIdx.x;
    for (int i = lane; i < ALPHA_SYMBOLS; i += WARP)
        shared.counts[i] = 0;
    for (int i = lane; i < 1 << RECENT_SLOT_BITS; i += WARP)
        shared.recent[i] = 0;
    if (lane == 0)
        shared.cost_before[0] = 0;
    const uint32_t end = min((first / SEGMENT_PIXELS + 1) * SEGMENT_PIXELS, line.length);
    const uint32_t stop = min(first + pixels, end);
    uint32_t position = first, remembered = first - min(first, HISTORY), count = 0;
    while (position < stop) {
        __syncwarp();
        remember(shared, line, remembered, position);
        remembered = position;
        price_literals(shared, line, position, end); /* It ends by waiting for every lane. */
        const uint32_t own = position + lane;
        int most_saved = 0;
        if (own < stop) {
#pragma unroll
            for (int number = 0; number < LIKELY_SOURCES; number++) {
                const source from = source_for(shared, line, own, number);
                const uint32_t length = short_length(line, own, end, from);
                const uint32_t likely = length < LOOK_AHEAD ? length : 2 * LOOK_AHEAD;
                most_saved = max(most_saved, saving(shared, lane, likely, from.code));
            }
        }
        /* A copy is put off if the next pixel has a better one. */
        const int next_saves = __shfl_down_sync(WHOLE_WARP, most_saved, 1);
        const uint32_t starts =
            __ballot_sync(WHOLE_WARP, most_saved > 0 && most_saved + 2 * BIT >= next_saves);
        const int literals =
            starts ? __ffs((int)starts) - 1 : (int)min(stop - position, (uint32_t)WARP);
        if (lane < literals) {
            if (tokens)
                tokens[count + lane] = line.residues[own];
            atomicAdd(&shared.counts[line.residues[own]], 1U);
        }
        position += literals;
        count += literals;
        if (!starts)
            continue;
        const alpha_token copy = best_copy(shared, line, position, end, literals);
        /* A copy that opens a trial's piece is most likely the rest of an earlier one. */
        const bool continues = position == first && first % SEGMENT_PIXELS != 0;
        if (lane == 0 && !continues) {
            if (tokens)
                tokens[count] = copy;
            atomicAdd(&shared.counts[LITERALS + length_of(copy).symbol], 1U);
            atomicAdd(&shared.counts[GREEN_SYMBOLS + distance_of(copy).symbol], 1U);
        }
        position += copy % (1 << LENGTH_BITS) + 1;
        count++;
    }
    __syncwarp();
    for (int i = lane; i < ALPHA_SYMBOLS; i += WARP)
        if (shared.counts[i])
            atomicAdd(&symbol_counts[i], shared.counts[i]);
    return count;
}

/* The trial takes one piece in so many. */
__device__ uint32_t trial_step(const alpha_line &line)
{
    return (uint32_t)div_up(line.length, TRIAL_PIECES * PIECE_PIXELS);
}

/* blockIdx.y is the line. Pieces are picked unevenly, or they could all fall in the same columns.
 */
__global__ void __launch_bounds__(WARP) trial_kernel(const __grid_constant__ alpha_job job)
{
    __shared__ segment_memory shared;
    const alpha_line line = line_of(job, blockIdx.y);
    const uint32_t step = trial_step(line), scatter = blockIdx.x * 0x9e3779b9U >> 16;
    const uint32_t position = (blockIdx.x * step + scatter % step) * PIECE_PIXELS;
    if (!job.state->translucent || position >= line.length)
        return;
    price_symbols(shared.costs, job.state->residue_counts[blockIdx.y]);
    parse(shared, line, position, PIECE_PIXELS, nullptr, job.state->trial_counts[blockIdx.y]);
}

/* How many bits follow a symbol's codeword: see prefix(). */
__device__ int bits_after(int symbol)
{
    const int first = symbol < GREEN_SYMBOLS ? LITERALS : GREEN_SYMBOLS;
    return max((symbol - first) / 2 - 1, 0);
}

/* One warp. */
__global__ void __launch_bounds__(WARP) choose_kernel(const __grid_constant__ alpha_job job)
{
    constexpr uint32_t HEADER_BITS = 4; /* About, for each symbol in use. */
    __shared__ uint16_t costs[LINES][ALPHA_SYMBOLS];
    if (!job.state->translucent)
        return;
    uint64_t least = UINT64_MAX;
    for (int number = 0; number < LINES; number++) {
        const alpha_line line = line_of(job, number);
        const uint32_t *counts = job.state->trial_counts[number];
        price_code(costs[number], counts, GREEN_SYMBOLS);
        price_code(costs[number] + GREEN_SYMBOLS, counts + GREEN_SYMBOLS, DISTANCE_SYMBOLS);
        __syncwarp();
        uint32_t tried = 0, used = 0;
        for (int i = threadIdx.x; i < ALPHA_SYMBOLS; i += WARP) {
            tried += counts[i] * (costs[number][i] + bits_after(i) * BIT) / BIT;
            used += counts[i] > 0;
        }
        const uint32_t header =
            warp_sum(used) * HEADER_BITS + (line.tiled ? job.tiles * PREDICTOR_BITS : 0);
        const uint64_t bits = header + (uint64_t)warp_sum(tried) * trial_step(line);
        if (bits < least && threadIdx.x == 0)
            job.state->best_line = number;
        least = MIN(least, bits);
    }
}

__global__ void __launch_bounds__(WARP) parse_kernel(const __grid_constant__ alpha_job job)
{
    __shared__ segment_memory shared;
    alpha_state &state = *job.state;
    if (!state.translucent)
        return;
    const alpha_line line = line_of(job, state.best_line);
    const uint32_t position = blockIdx.x * SEGMENT_PIXELS;
    price_symbols(shared.costs, state.residue_counts[state.best_line]);
    /* The trial corrects only the distances. It would make literals dear where they are rare, and
     * copies would then be put off again and again. */
    price_code(shared.costs + GREEN_SYMBOLS, state.trial_counts[state.best_line] + GREEN_SYMBOLS,
               DISTANCE_SYMBOLS);
    __syncwarp();
    const uint32_t count =
        parse(shared, line, position, SEGMENT_PIXELS, job.tokens[blockIdx.x], state.symbol_counts);
    if (threadIdx.x == 0)
        job.token_counts[blockIdx.x] = count;
}

} // namespace

cudaError_t alpha_launch_copies(const alpha_job &job, cudaStream_t stream)
{
    const unsigned pieces = MIN(blocks_for(job.pixels, PIECE_PIXELS), TRIAL_PIECES);
    RETURN_IF_FAILED(launch(
        index_kernel, {{striding_blocks(job.pixels, 8 * THREADS), LINES}, THREADS}, stream, job));
    RETURN_IF_FAILED(launch(trial_kernel, {{pieces, LINES}, WARP}, stream, job));
    RETURN_IF_FAILED(launch(choose_kernel, {1, WARP}, stream, job));
    return launch(parse_kernel, {job.segments, WARP}, stream, job);
}
