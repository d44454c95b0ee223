/* PRIMITIVE_FLATTEN: composites an 8-bit image with alpha over a background colour. Each thread
 * makes a quad: four neighbouring pixels. */
#include "gpu/primitives/pixels.cuh"
#include "gpu/primitives/primitive.h"

namespace
{

constexpr int THREADS = 128;

using backdrop = decltype(pass::flatten);

template <int FROM, int TO>
__global__ void __launch_bounds__(THREADS)
    flatten_kernel(image target, image source, backdrop backdrop, rect window)
{
    const int x = (window.x / QUAD + blockIdx.x * THREADS + threadIdx.x) * QUAD;
    const int y = window.y + blockIdx.y;
    if (x >= window.x + window.width)
        return;
    const auto in = read_aligned_quad<uint8_t, FROM>(source, x, y);
    quad<uint8_t, TO> out = {};
    for (int k = 0; k < QUAD; k++)
        for (int c = 0; c < TO; c++)
            out.put(k, c,
                    flatten_level(in.sample(k, FROM == 4 ? c : 0), in.sample(k, FROM - 1),
                                  backdrop.background[c]));
    write_aligned_quad(target, x, y, out);
}

cudaError_t launch_flatten(const gpu_pass *call, rect window)
{
    const size_t quads = div_up(window.x % QUAD + window.width, QUAD);
    const launch_shape shape = {{blocks_for(quads, THREADS), (unsigned)window.height}, THREADS};
    const auto kernel = call->source.shape.channels == 4   ? flatten_kernel<4, 3>
                        : call->target.shape.channels == 3 ? flatten_kernel<2, 3>
                                                           : flatten_kernel<2, 1>;
    return launch(kernel, shape, call->stream, call->target, call->source, call->pass->flatten,
                  window);
}

} // namespace

const gpu_primitive gpu_flatten = {nullptr, launch_flatten, true, nullptr};
