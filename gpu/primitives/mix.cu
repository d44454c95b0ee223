/* PRIMITIVE_MIX: blends the filtered picture (the source) over the original (the second source), by
 * how much the regions cover each pixel. A warp takes 32x4 pixels, and computes coverage only for
 * the regions whose bounds overlap them. */
#include "gpu/primitives/pixels.cuh"
#include "gpu/primitives/primitive.h"

namespace
{

constexpr int TILE_SIDE = WARP, WARPS = 8, ROWS_PER_THREAD = TILE_SIDE / WARPS;

template <typename Sample, int CHANNELS>
__global__ void __launch_bounds__(WARP *WARPS)
    mix_kernel(image target, image source, image base, const region *regions, int region_count,
               bool invert, rect window)
{
    const int left = window.x + blockIdx.x * TILE_SIDE, top = window.y + blockIdx.y * TILE_SIDE;
    const rect rows = {left, top + (int)threadIdx.y * ROWS_PER_THREAD, TILE_SIDE, ROWS_PER_THREAD};
    const int x = left + threadIdx.x;

    /* Each lane tests one region's bounds against the warp's pixels. A ballot collects those that
     * overlap, and every lane then evaluates each of them. */
    float coverage[ROWS_PER_THREAD] = {};
    for (int first = 0; first < region_count; first += WARP) {
        const int own = first + threadIdx.x;
        const rect part = own < region_count ? rect_overlap(regions[own].bounds, rows) : rect{};
        for (unsigned near = __ballot_sync(WHOLE_WARP, part.width > 0 && part.height > 0); near;
             near &= near - 1) {
            const region region = regions[first + __ffs(near) - 1];
#pragma unroll
            for (int j = 0; j < ROWS_PER_THREAD; j++)
                if (coverage[j] < 1)
                    coverage[j] = fmaxf(coverage[j], region_coverage(&region, x, rows.y + j));
        }
    }

    const bool in_place = target.pixels == base.pixels;
#pragma unroll
    for (int j = 0; j < ROWS_PER_THREAD; j++) {
        const int y = rows.y + j;
        const float cover = invert ? 1 - coverage[j] : coverage[j];
        if ((cover <= 0 && in_place) || x >= window.x + window.width ||
            y >= window.y + window.height)
            continue;
        int mixed[CHANNELS], filtered[CHANNELS];
        read_pixel<Sample>(mixed, base, x, y);
        if (cover > 0) {
            read_pixel<Sample>(filtered, source, x, y);
            mix_pixel(mixed, filtered, CHANNELS, cover, TOP<Sample>);
        }
        write_pixel<Sample>(target, x, y, mixed);
    }
}

cudaError_t launch_mix(const gpu_pass *call, rect window)
{
    const pass *pass = call->pass;
    const launch_shape shape = {
        {blocks_for(window.width, TILE_SIDE), blocks_for(window.height, TILE_SIDE)},
        {WARP, WARPS},
    };
    return with_layout(pass->target, [&](auto sample, auto channels) {
        return launch(mix_kernel<decltype(sample), channels()>, shape, call->stream, call->target,
                      call->source, call->second,
                      (const region *)gpu_table(call, pass->mix.regions), pass->mix.region_count,
                      pass->mix.invert, window);
    });
}

} // namespace

const gpu_primitive gpu_mix = {nullptr, launch_mix, false, nullptr};
