/* PRIMITIVE_BLOCK_MEAN, or pixelation: fills each square of the image with its mean. ("Square" here
 * is the plan's "block", to keep it apart from a thread block.)
 *
 * A thread block takes as many squares of one row as it has threads for their columns, or one large
 * square. Threads sum the columns, then one thread for each square adds those up, and then all
 * write the means. */
#include "filter/plan/blocks.h"
#include "gpu/primitives/pixels.cuh"
#include "gpu/primitives/primitive.h"

namespace
{

constexpr int THREADS = 256;

SHARED_INLINE int group_width(int side)
{
    return MAX(THREADS / side, 1) * side;
}

template <typename Sample, int CHANNELS>
__global__ void __launch_bounds__(THREADS)
    block_mean_kernel(image target, image source, levels levels, int side, rect squares)
{
    constexpr int DEPTH = 8 * sizeof(Sample);
    __shared__ uint64_t columns[THREADS][CHANNELS];
    __shared__ Sample means[THREADS][CHANNELS];
    const int thread = threadIdx.x;
    const rect group =
        rect_overlap(squares, {squares.x + (int)blockIdx.x * group_width(side),
                               squares.y + (int)blockIdx.y * side, group_width(side), side});

    uint64_t sums[CHANNELS] = {};
    for (int i = thread; i < group.width; i += THREADS) {
#pragma unroll 8
        for (int y = group.y; y < group.y + group.height; y++) {
            int samples[CHANNELS];
            read_pixel<Sample>(samples, source, group.x + i, y);
            const int alpha = samples[CHANNELS - 1];
            for (int c = 0; c < CHANNELS; c++)
                sums[c] += CHANNELS % 2 == 0 && c == CHANNELS - 1
                               ? alpha
                               : load_whole(&levels, samples[c], alpha, DEPTH);
        }
    }
    for (int c = 0; c < CHANNELS; c++)
        columns[thread][c] = sums[c];
    __syncthreads();

    const int first = thread * side, width = MIN(side, group.width - first);
    if (width > 0) {
        uint64_t totals[CHANNELS] = {};
        for (int i = first; i < MIN(first + width, THREADS); i++)
            for (int c = 0; c < CHANNELS; c++)
                totals[c] += columns[i][c];
        int mean[CHANNELS];
        block_mean_pixel(mean, totals, width * group.height, CHANNELS, &levels, DEPTH);
        for (int c = 0; c < CHANNELS; c++)
            means[thread][c] = (Sample)mean[c];
    }
    __syncthreads();

    for (int i = thread; i < group.width * CHANNELS; i += THREADS) {
        const Sample sample = means[i / CHANNELS / side][i % CHANNELS];
        for (int y = group.y; y < group.y + group.height; y++)
            ((Sample *)image_row(&target, y))[group.x * CHANNELS + i] = sample;
    }
}

cudaError_t launch_block_mean(const gpu_pass *call, rect window)
{
    const int side = call->pass->block_mean.block;
    const rect squares = blocks_around(window, side, call->target.shape);
    const launch_shape shape = {
        {blocks_for(squares.width, group_width(side)), blocks_for(squares.height, side)},
        THREADS,
    };
    return with_layout(call->source.shape, [&](auto sample, auto channels) {
        return launch(block_mean_kernel<decltype(sample), channels()>, shape, call->stream,
                      call->target, call->source, gpu_levels(call), side, squares);
    });
}

} // namespace

const gpu_primitive gpu_block_mean = {nullptr, launch_block_mean, true, nullptr};
