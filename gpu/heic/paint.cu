#include "gpu/heic/paint.h"

#include "gpu/runtime/launch.cuh"

namespace
{

/* A block paints a square, so that a turned tile, which is read down its columns, still uses all of
 * each cache line. */
constexpr int SIDE = WARP, THREAD_ROWS = 4;

template <typename Sample> __global__ void paint_kernel(image target, gpu_heic_tile tile)
{
    const int x = tile.to.x + blockIdx.x * SIDE + threadIdx.x;
    const int top = tile.to.y + blockIdx.y * SIDE;
    if (x >= tile.to.x + tile.to.width)
        return;
    const nvdec_planes &planes = tile.planes;
    const int spare_bits = 8 * sizeof(Sample) - planes.bits;
    const int bottom = min(top + SIDE, tile.to.y + tile.to.height);
    for (int y = top + threadIdx.y; y < bottom; y += THREAD_ROWS) {
        const offset from = view_source(tile.view, x, y);
        const Sample *luma = (const Sample *)(planes.luma + from.y * planes.stride) + from.x;
        const Sample *chroma =
            (const Sample *)(planes.chroma + ycbcr_sample_for(from.y, 1) * planes.stride) +
            2 * ycbcr_sample_for(from.x, 1);
        int32_t pixel[3] = {*luma >> spare_bits, chroma[0] >> spare_bits, chroma[1] >> spare_bits};
        ycbcr_convert(&tile.conversion, pixel);
        Sample *out = (Sample *)image_row(&target, y) + 3 * x;
        for (int c = 0; c < 3; c++)
            out[c] = (Sample)pixel[c];
    }
}

} // namespace

cudaError_t gpu_heic_paint(image target, const gpu_heic_tile *tile, cudaStream_t stream)
{
    const launch_shape shape = {
        dim3(blocks_for(tile->to.width, SIDE), blocks_for(tile->to.height, SIDE)),
        dim3(SIDE, THREAD_ROWS)};
    return with_sample_type(target.shape, [&](auto sample) {
        return launch(paint_kernel<decltype(sample)>, shape, stream, target, *tile);
    });
}
