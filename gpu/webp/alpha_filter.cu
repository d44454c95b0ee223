/* Chooses the filter that leaves alpha cheapest, and applies it. */
#include "gpu/runtime/warp.cuh"
#include "gpu/webp/alpha_job.cuh"
#include "gpu/webp/logarithm.cuh"

namespace
{

constexpr int THREADS = LITERALS;
constexpr int STRETCH = 8; /* Pixels for each thread. */

/* Goes along the line of pixels. */
struct walker {
    const pixel_view &view;
    int x, y;

    __device__ walker(const pixel_view &pixels, uint32_t position)
        : view(pixels), x((int)(position % pixels.shape.width)),
          y((int)(position / pixels.shape.width))
    {
    }

    /* What each of the chunk's filters makes of the next pixel, a byte for each. */
    __device__ uint32_t next_residues()
    {
        const int across = view.shape.channels;
        const uint8_t *alpha = view.pixels + y * view.stride + (x + 1) * across - 1;
        /* At the picture's edges, all filters use the one neighbour that there is. */
        const int left = x ? alpha[-across] : y ? *(alpha - view.stride) : 0;
        const int above = y ? *(alpha - view.stride) : left;
        const int corner = x && y ? *(alpha - view.stride - across) : left;
        const int own = *alpha, gradient = min(max(left + above - corner, 0), 255);
        if (++x == view.shape.width)
            x = 0, y++;
        return __vsub4(own * 0x01010101U, left << 8 * HORIZONTAL | above << 8 * VERTICAL |
                                              (uint32_t)gradient << 8 * GRADIENT);
    }
};

/* Counts each filter's residues, but not in stretches where they are all alike: copies will cover
 * those. */
__global__ void __launch_bounds__(THREADS) survey_kernel(const __grid_constant__ alpha_job job)
{
    __shared__ uint32_t counts[ALPHA_FILTERS][LITERALS];
    for (auto &of_filter : counts)
        of_filter[threadIdx.x] = 0;
    __syncthreads();
    bool translucent = false, graded = false;
    for (uint32_t first = (blockIdx.x * THREADS + threadIdx.x) * STRETCH; first < job.pixels;
         first += gridDim.x * THREADS * STRETCH) {
        walker pixels(job.view, first);
        uint32_t residues[STRETCH], differences = 0, packed = 0;
#pragma unroll
        for (int i = 0; i < STRETCH; i++) {
            residues[i] = first + i < job.pixels ? pixels.next_residues() : residues[0];
            differences |= residues[i] ^ residues[0];
            const uint32_t alpha = residues[i] >> 8 * NO_FILTER & 255;
            translucent |= alpha < 255;
            graded |= alpha % 255 != 0;
            packed |= (alpha & 1) << i;
        }
        for (int filter = 0; filter < PACKED; filter++)
            if (differences >> 8 * filter & 255)
                for (const uint32_t residue : residues)
                    atomicAdd(&counts[filter][residue >> 8 * filter & 255], 1U);
        if (differences) /* It is not aligned to the row, which is near enough for a forecast. */
            atomicAdd(&counts[PACKED][packed], 1U);
    }
    if (__syncthreads_or(translucent) && threadIdx.x == 0)
        job.state->translucent = true;
    if (__syncthreads_or(graded) && threadIdx.x == 0)
        job.state->graded = true;
    for (int filter = 0; filter < ALPHA_FILTERS; filter++)
        if (counts[filter][threadIdx.x])
            atomicAdd(&job.state->filter_counts[filter][threadIdx.x], counts[filter][threadIdx.x]);
}

/* One thread block, with a thread for each literal. */
__global__ void __launch_bounds__(THREADS) choose_kernel(const __grid_constant__ alpha_job job)
{
    alpha_state *state = job.state;
    __shared__ unsigned long long totals[ALPHA_FILTERS], costs[ALPHA_FILTERS];
    const auto add_up = [](unsigned long long *sum, unsigned long long own) {
        own = warp_sum(own);
        if (threadIdx.x % WARP == 0)
            atomicAdd(sum, own);
    };
    const auto count = [&](int filter) { return state->filter_counts[filter][threadIdx.x]; };
    /* No codeword is shorter than a bit. */
    const auto cost = [&](int filter) {
        return max(scaled_log2((uint32_t)totals[filter] + 1) - scaled_log2(max(count(filter), 1U)),
                   BIT);
    };
    if (threadIdx.x < ALPHA_FILTERS)
        totals[threadIdx.x] = costs[threadIdx.x] = 0;
    __syncthreads();
    for (int filter = 0; filter < ALPHA_FILTERS; filter++)
        add_up(&totals[filter], count(filter));
    __syncthreads();
    for (int filter = 0; filter < ALPHA_FILTERS; filter++)
        add_up(&costs[filter], (unsigned long long)count(filter) * cost(filter));
    __syncthreads();
    int best = NO_FILTER;
    unsigned long long least = costs[NO_FILTER] * 2 / 3; /* Unfiltered alpha has more to copy. */
    for (int filter = 1; filter < PACKED; filter++) {
        best = costs[filter] < least ? filter : best;
        least = min(least, costs[filter]);
    }
    best = state->graded ? best : PACKED;
    state->literal_costs[threadIdx.x] = (uint16_t)cost(best);
    if (threadIdx.x == 0) {
        state->filter = (alpha_filter)best;
        state->width = (uint32_t)div_up(job.view.shape.width, best == PACKED ? 8 : 1);
        state->length = state->width * job.view.shape.height;
    }
}

__device__ uint32_t packed_at(const alpha_job &job, uint32_t position)
{
    const int width = job.view.shape.width, x = 8 * (int)(position % job.state->width);
    walker pixels(job.view, position / job.state->width * width + x);
    uint32_t packed = 0;
    for (int i = 0; i < min(width - x, 8); i++)
        packed |= (pixels.next_residues() >> 8 * NO_FILTER & 1) << i;
    return packed;
}

/* Zeros fill the spare bytes after the line. */
__global__ void __launch_bounds__(THREADS) filter_kernel(const __grid_constant__ alpha_job job)
{
    const uint32_t first = (blockIdx.x * THREADS + threadIdx.x) * STRETCH;
    const uint32_t filter = job.state->filter, length = job.state->length;
    if (!job.state->translucent || first + STRETCH > length + RESIDUE_SPARE)
        return;
    walker pixels(job.view, first);
    uint64_t residues = 0;
    for (int i = 0; i < STRETCH && first + i < length; i++) {
        const uint64_t residue = filter == PACKED ? packed_at(job, first + i)
                                                  : pixels.next_residues() >> 8 * filter & 255;
        residues |= residue << 8 * i;
    }
    *reinterpret_cast<uint64_t *>(job.residues + first) = residues;
}

} // namespace

cudaError_t alpha_launch_filter(const alpha_job &job, cudaStream_t stream)
{
    RETURN_IF_FAILED(launch(
        survey_kernel, {striding_blocks(job.pixels, THREADS * STRETCH), THREADS}, stream, job));
    RETURN_IF_FAILED(launch(choose_kernel, {1, THREADS}, stream, job));
    return launch(filter_kernel,
                  {blocks_for(job.pixels + RESIDUE_SPARE, THREADS * STRETCH), THREADS}, stream,
                  job);
}
