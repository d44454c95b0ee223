/* Makes patches from the picture, as find/shrink.h describes. A thread block makes one stretch of a
 * row: it sums the picture's columns into shared memory, four samples to a thread, and then each
 * thread makes a pixel. */
#include "find/shrink.h"
#include "gpu/find/shares.cuh"

namespace
{

constexpr int THREADS = 256;

struct patch_task {
    tensor_view input;
    rect part;
    shrinking how;
    int stretches; /* In each row. */
};

struct patch_tasks {
    patch_task of[BATCH_MAX_PATCHES];
    block_shares shares;
};

template <typename Sample> struct alignas(4 * sizeof(Sample)) four_samples {
    Sample at[4];
};

template <typename Sample>
__device__ int4 sum_columns(const image &picture, int first_sample, span rows)
{
    int4 sums = {};
#pragma unroll 4
    for (int y = span_first(rows); y < span_limit(rows); y++) {
        const auto samples = *reinterpret_cast<const four_samples<Sample> *>(
            image_row(&picture, y) + first_sample * sizeof(Sample));
        const int weight = span_weight(rows, y);
        sums.x += weight * samples.at[0];
        sums.y += weight * samples.at[1];
        sums.z += weight * samples.at[2];
        sums.w += weight * samples.at[3];
    }
    return sums;
}

template <typename Sample>
__global__ void __launch_bounds__(THREADS)
    patches_kernel(const __grid_constant__ patch_tasks tasks, image picture)
{
    __shared__ int4 sums[SHRINK_COLUMN_SUMS / 4];
    /* Backward, so that the coarse levels' blocks, which take longest, start first. */
    int block = gridDim.x - 1 - blockIdx.x;
    const patch_task &task = tasks.of[tasks.shares.find(block)];
    const shrinking how = task.how;
    const rect part = task.part;
    const int y = block / task.stretches, start = block % task.stretches * how.stretch;
    const int end = min(start + how.stretch, task.input.width);
    const int filled = y < part.height ? min(end, part.width) : 0;

    const span rows = span_under(part.y + y, how.step_y, how.shape.height);
    const span first = span_under(part.x + start, how.step_x, how.shape.width);
    const span last = span_under(part.x + filled - 1, how.step_x, how.shape.width);
    const int first_sample = span_first(first) * how.shape.channels / 4 * 4;
    const int samples = filled > start ? span_limit(last) * how.shape.channels - first_sample : 0;
    for (int i = threadIdx.x; 4 * i < samples; i += THREADS)
        sums[i] = sum_columns<Sample>(picture, first_sample + 4 * i, rows);
    __syncthreads();

    for (int x = start + threadIdx.x; x < end; x += THREADS) {
        float pixel[INPUT_CHANNELS] = {how.black, how.black, how.black, 0};
        if (x < filled)
            shrink_pixel(pixel, &how, &sums[0].x, first_sample, part.x + x, rows);
        *reinterpret_cast<float4 *>(view_pixel(task.input, x, y)) =
            make_float4(pixel[0], pixel[1], pixel[2], pixel[3]);
    }
}

} // namespace

cudaError_t launch_patches(const search *search, const patch_batch *batch, const patch *patches,
                           image picture, cudaStream_t stream)
{
    patch_tasks tasks = {};
    for (int i = 0; i < batch->count; i++) {
        const shrinking how = shrinking_to(search, patches[i].level);
        const int stretches = blocks_for(patches[i].width, how.stretch);
        tasks.of[i] = {view_of(search->network->input, batch->workspace, batch->places[i]),
                       patches[i].part, how, stretches};
        tasks.shares.add((size_t)stretches * patches[i].height);
    }
    return with_sample_type(picture.shape, [&](auto sample) {
        return launch(patches_kernel<decltype(sample)>, {tasks.shares.total(), THREADS}, stream,
                      tasks, picture);
    });
}
