/* PRIMITIVE_COLOUR_MAP: curves, a matrix and a curve. Each thread makes a quad: four neighbouring
 * pixels. The curves stay in global memory, since a warp reads them at many places at once. */
#include "gpu/primitives/pixels.cuh"
#include "gpu/primitives/primitive.h"

namespace
{

constexpr int THREADS = 128;

template <typename Sample, int C>
__global__ void __launch_bounds__(THREADS)
    colour_map_kernel(image target, image source, colour_map map, levels levels, rect window)
{
    constexpr int COLOURS = C < 3 ? 1 : 3;
    const int x = (window.x / QUAD + blockIdx.x * THREADS + threadIdx.x) * QUAD;
    const int y = window.y + blockIdx.y;
    if (x >= window.x + window.width)
        return;
    const auto in = read_aligned_quad<Sample, C>(source, x, y);
    quad<Sample, C> out = {};
#pragma unroll
    for (int k = 0; k < QUAD; k++) {
        int original[C], samples[C];
        float values[COLOURS], sums[C] = {};
        for (int c = 0; c < C; c++)
            original[c] = (int)in.sample(k, c);
        for (int c = 0; c < COLOURS; c++)
            values[c] = map.curves[c][original[c]];
        for (int c = 0; c < COLOURS; c++)
            sums[c] = colour_map_sum(&map, values, COLOURS, c);
        store_pixel(samples, sums, original, C, &levels, TOP<Sample>);
        for (int c = 0; c < C; c++)
            out.put(k, c, samples[c]);
    }
    write_aligned_quad(target, x, y, out);
}

cudaError_t launch_colour_map(const gpu_pass *call, rect window)
{
    colour_map map = call->pass->colour_map;
    for (const float *&curve : map.curves)
        curve = static_cast<const float *>(gpu_table(call, curve));
    const size_t quads = div_up(window.x % QUAD + window.width, QUAD);
    const launch_shape shape = {{blocks_for(quads, THREADS), (unsigned)window.height}, THREADS};
    return with_layout(call->source.shape, [&](auto sample, auto channels) {
        return launch(colour_map_kernel<decltype(sample), decltype(channels)::value>, shape,
                      call->stream, call->target, call->source, map, gpu_levels(call), window);
    });
}

} // namespace

const gpu_primitive gpu_colour_map = {nullptr, launch_colour_map, false, nullptr};
