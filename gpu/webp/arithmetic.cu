/* VP8's arithmetic coder, in parallel.
 *
 * Each decision narrows the coder's range, perhaps adds to its output, and moves on by some bits.
 * Only the range and the position depend on the past, and the range has just 128 values. So:
 *
 *   1. every piece is run from all 128 ranges, to learn where each would end;
 *   2. one thread follows those results from the start, which gives each piece its true state;
 *   3. every piece is run again from that, and adds its part to the output, one long number.
 *
 * Guessing a start would not do: two ranges take thousands of decisions to meet. blockIdx.y is the
 * partition throughout. */
#include "gpu/webp/job.cuh"

namespace
{

constexpr int FIRST_RANGE = 255;
constexpr int CHAIN_THREADS = 512, CHAIN_PIECES = 64, ADD_THREADS = 32;

/* A decision as what it does to the range: (range * times + plus) >> 8. The format has
 * 1 + ((range - 1) * probability >> 8) for a 0, and the rest of the range for a 1. */
struct alignas(8) narrowing {
    uint32_t times, plus;
};

__device__ narrowing narrowing_of(uint32_t coded)
{
    const uint32_t probability = coded >> 1;
    return coded & 1 ? narrowing{256 - probability, probability - 1}
                     : narrowing{probability, 256 - probability};
}

/* Returns by how much the range shrank, before it was doubled back to 128 or more. */
__device__ __forceinline__ uint32_t advance(coder_state &state, narrowing by)
{
    const uint32_t range = (state.range * by.times + by.plus) >> 8, lost = state.range - range;
    const int shift = __clz((int)range) - 24;
    state = {range << shift, state.position + shift};
    return lost;
}

__global__ void __launch_bounds__(RANGES) try_ranges_kernel(const __grid_constant__ vp8_job job)
{
    __shared__ narrowing steps[PIECE_DECISIONS];
    const partition &part = job.partitions[blockIdx.y];
    for (size_t piece = blockIdx.x; piece < job.state->pieces[blockIdx.y]; piece += gridDim.x) {
        for (int i = threadIdx.x; i < PIECE_DECISIONS; i += RANGES)
            steps[i] = narrowing_of(part.decisions[piece * PIECE_DECISIONS + i]);
        __syncthreads();
        coder_state state = {RANGES + threadIdx.x, 0};
#pragma unroll 16
        for (int i = 0; i < PIECE_DECISIONS; i++)
            advance(state, steps[i]);
        part.piece_ends[piece][threadIdx.x] = state.position << 8 | state.range;
        __syncthreads();
    }
}

/* The other threads bring the pieces' ends into shared memory, where following them is quick. */
__global__ void __launch_bounds__(CHAIN_THREADS) chain_kernel(const __grid_constant__ vp8_job job)
{
    __shared__ uint4 fetched[CHAIN_PIECES * RANGES / 4];
    __shared__ uint32_t bytes;
    const partition &part = job.partitions[blockIdx.y];
    const uint32_t pieces = job.state->pieces[blockIdx.y];
    coder_state state = {FIRST_RANGE, 0};
    for (uint32_t first = 0; first < pieces; first += CHAIN_PIECES) {
        const uint32_t count = min(pieces - first, (uint32_t)CHAIN_PIECES);
        for (uint32_t i = threadIdx.x; i < count * RANGES / 4; i += CHAIN_THREADS)
            fetched[i] = reinterpret_cast<const uint4 *>(part.piece_ends + first)[i];
        __syncthreads();
        /* It stops once it has no room, so the position cannot overflow. */
        for (uint32_t i = 0; threadIdx.x == 0 && i < count && state.position / 8 < part.most_bytes;
             i++) {
            part.piece_starts[first + i] = state;
            const uint32_t end =
                reinterpret_cast<const uint32_t *>(fetched)[i * RANGES + state.range - RANGES];
            state = {end & 255, state.position + (end >> 8)};
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) {
        /* A decoder reads up to two bytes past the position. */
        const uint32_t needed = (state.position + 7) / 8 + 2;
        job.state->bytes[blockIdx.y] = bytes = pieces && needed <= part.most_bytes ? needed : 0;
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < digit_count(bytes); i += CHAIN_THREADS)
        part.digits[i] = 0;
}

/* A thread for each piece. A 1 adds what the range lost, as a byte at the coder's position. */
__global__ void __launch_bounds__(ADD_THREADS) add_kernel(const __grid_constant__ vp8_job job)
{
    constexpr int FRACTION = 16; /* `sum` has the current digit, and so many bits of the next. */
    const partition &part = job.partitions[blockIdx.y];
    const uint32_t pieces = job.state->bytes[blockIdx.y] ? job.state->pieces[blockIdx.y] : 0;
    for (size_t piece = blockIdx.x * ADD_THREADS + threadIdx.x; piece < pieces;
         piece += gridDim.x * ADD_THREADS) {
        coder_state state = part.piece_starts[piece];
        unsigned long long *digit = part.digits + state.position / 32, sum = 0;
        state.position %= 32;
        const auto next_digit = [&] {
            atomicAdd(digit++, sum >> FRACTION);
            sum = (sum & ((1 << FRACTION) - 1)) << 32;
        };
        constexpr int OCTETS = PIECE_DECISIONS / 8;
        const uint4 *octets = reinterpret_cast<const uint4 *>(part.decisions) + piece * OCTETS;
        uint4 next = octets[0];
        for (int octet = 0; octet < OCTETS; octet++) {
            const uint32_t pairs[4] = {next.x, next.y, next.z, next.w};
            next = octets[min(octet + 1, OCTETS - 1)];
#pragma unroll
            for (int i = 0; i < 8; i++) {
                const uint32_t coded = pairs[i / 2] >> i % 2 * 16 & 0xffff;
                const uint32_t shift = FRACTION + 24 - state.position;
                sum += (unsigned long long)(advance(state, narrowing_of(coded)) * (coded & 1))
                       << shift;
                if (state.position >= 32) {
                    state.position -= 32;
                    next_digit();
                }
            }
        }
        next_digit();
        next_digit();
    }
}

} // namespace

cudaError_t vp8_launch_arithmetic(const vp8_job &job, cudaStream_t stream)
{
    /* The true number of pieces is known only on the device, so the grids go by a usual one. */
    const size_t pieces = HEADER_DECISIONS / PIECE_DECISIONS + 1 + (size_t)job.count / 2;
    RETURN_IF_FAILED(
        launch(try_ranges_kernel, {{striding_blocks(pieces, 1), PARTITIONS}, RANGES}, stream, job));
    RETURN_IF_FAILED(launch(chain_kernel, {{1, PARTITIONS}, CHAIN_THREADS}, stream, job));
    return launch(add_kernel, {{striding_blocks(2 * pieces, ADD_THREADS), PARTITIONS}, ADD_THREADS},
                  stream, job);
}
