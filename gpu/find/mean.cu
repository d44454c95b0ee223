/* A layer whose source is READ_MEAN. A thread block takes four channels of one patch: each thread
 * sums a column of one, and then four threads add up the columns. */
#include "gpu/find/batch.h"
#include "gpu/runtime/launch.cuh"

namespace
{

constexpr int CHANNELS = 4;

__global__ void mean_kernel(tensor target, tensor source, const __grid_constant__ patch_batch batch)
{
    float *columns = reinterpret_cast<float *>(shared_memory);
    const input_place place = batch.places[blockIdx.y];
    const tensor_view view = view_of(source, batch.workspace, place);
    const int x = threadIdx.y, channel = blockIdx.x * CHANNELS + threadIdx.x;
    float sum = 0;
#pragma unroll 16
    for (int y = 0; y < view.height; y++)
        sum += view_pixel(view, x, y)[channel];
    columns[x * CHANNELS + threadIdx.x] = sum;
    __syncthreads();
    if (x > 0)
        return;
    for (int i = 1; i < view.width; i++)
        sum += columns[i * CHANNELS + threadIdx.x];
    view_of(target, batch.workspace, place).values[channel] =
        sum / (float)(view.width * view.height);
}

} // namespace

cudaError_t launch_mean(const layer *layer, const patch_batch *batch, cudaStream_t stream)
{
    /* A network that has means takes inputs of only one size. */
    const tensor &source = layer->source.tensor;
    const unsigned width = batch->places[0].width >> source.shift;
    const launch_shape shape = {{blocks_for(source.channels, CHANNELS), (unsigned)batch->count},
                                {CHANNELS, width},
                                CHANNELS * width * sizeof(float)};
    return launch(mean_kernel, shape, stream, layer->target, source, *batch);
}
