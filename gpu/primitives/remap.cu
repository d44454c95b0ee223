/* PRIMITIVE_REMAP: crops, flips and quarter turns. A thread block copies a 32x32 tile through
 * shared memory, so that both the reads and the writes go along rows and coalesce, even when the
 * tile is transposed. */
#include "gpu/primitives/pixels.cuh"
#include "gpu/primitives/primitive.h"

namespace
{

constexpr int TILE_SIDE = WARP, WARPS = 4;

using mapping = decltype(pass::remap);

template <typename Pixel>
__global__ void __launch_bounds__(WARP *WARPS)
    remap_kernel(image target, image source, mapping map, rect window)
{
    __shared__ Pixel pixels[TILE_SIDE][TILE_SIDE + 1]; /* Padded to avoid bank conflicts. */
    const rect tile =
        rect_overlap(window, {window.x + (int)blockIdx.x * TILE_SIDE,
                              window.y + (int)blockIdx.y * TILE_SIDE, TILE_SIDE, TILE_SIDE});
    const rect from = map.transpose ? rect{tile.y, tile.x, tile.height, tile.width} : tile;
    const int i = threadIdx.x, x = map.origin_x + map.step_x * (from.x + i);
    Pixel loaded[TILE_SIDE / WARPS] = {};
#pragma unroll
    for (int k = 0, j = threadIdx.y; k < TILE_SIDE / WARPS; k++, j += WARPS) {
        const int y = map.origin_y + map.step_y * (from.y + j);
        if (i < from.width && j < from.height)
            loaded[k] = ((const Pixel *)image_row(&source, y))[x];
    }
#pragma unroll
    for (int k = 0, j = threadIdx.y; k < TILE_SIDE / WARPS; k++, j += WARPS)
        (map.transpose ? pixels[i][j] : pixels[j][i]) = loaded[k];
    __syncthreads();
    for (int j = threadIdx.y; i < tile.width && j < tile.height; j += WARPS)
        ((Pixel *)image_row(&target, tile.y + j))[tile.x + i] = pixels[j][i];
}

cudaError_t launch_remap(const gpu_pass *call, rect window)
{
    const launch_shape shape = {
        {blocks_for(window.width, TILE_SIDE), blocks_for(window.height, TILE_SIDE)},
        {WARP, WARPS},
    };
    return with_layout(call->target.shape, [&](auto sample, auto channels) {
        return launch(remap_kernel<pixel<decltype(sample), channels()>>, shape, call->stream,
                      call->target, call->source, call->pass->remap, window);
    });
}

} // namespace

const gpu_primitive gpu_remap = {nullptr, launch_remap, true, nullptr};
