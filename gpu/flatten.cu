/* Colour and alpha onto a background. */
#include "filter/arithmetic.h"
#include "gpu/launch.cuh"
#include "gpu/primitive.h"

namespace
{

constexpr int THREADS = 128, GROUP = 4;

/* Four pixels are whole words in any layout. */
template <int CHANNELS> struct alignas(CHANNELS % 2 ? GROUP : GROUP * CHANNELS) group {
    uint8_t pixels[GROUP][CHANNELS];
};

using backdrop = decltype(pass::flatten);

template <int FROM, int TO>
__global__ void __launch_bounds__(THREADS)
    flatten_kernel(image target, image source, backdrop backdrop, rect window)
{
    const int index = window.x / GROUP + blockIdx.x * THREADS + threadIdx.x;
    const int y = window.y + blockIdx.y;
    if (index * GROUP >= window.x + window.width)
        return;
    const group<FROM> in = ((const group<FROM> *)image_row(&source, y))[index];
    group<TO> out;
    for (int i = 0; i < GROUP; i++)
        for (int c = 0; c < TO; c++)
            out.pixels[i][c] = (uint8_t)flatten_level(
                in.pixels[i][FROM == 4 ? c : 0], in.pixels[i][FROM - 1], backdrop.background[c]);

    /* Three channels can end a row's padding in the middle of a group. */
    uint8_t *row = image_row(&target, y);
    if ((index + 1) * sizeof out <= target.stride)
        ((group<TO> *)row)[index] = out;
    else
        for (int i = 0; i < GROUP * TO; i++)
            if (index * sizeof out + i < target.stride)
                row[index * sizeof out + i] = out.pixels[i / TO][i % TO];
}

cudaError_t launch_flatten(const gpu_pass *call, rect window)
{
    const size_t groups = div_up(window.x % GROUP + window.width, GROUP);
    const launch_shape shape = {{blocks_for(groups, THREADS), (unsigned)window.height}, THREADS};
    const auto kernel = call->source.shape.channels == 4   ? flatten_kernel<4, 3>
                        : call->target.shape.channels == 3 ? flatten_kernel<2, 3>
                                                           : flatten_kernel<2, 1>;
    return launch(kernel, shape, call->stream, call->target, call->source, call->pass->flatten,
                  window);
}

} // namespace

const gpu_primitive gpu_flatten = {nullptr, launch_flatten, true};
