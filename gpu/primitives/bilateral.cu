/* PRIMITIVE_BILATERAL: a mean weighted by distance and by likeness of colour. A thread block loads
 * its tile and the halo around it into shared memory as floats. Each thread then sums the footprint
 * of one pixel, with the arithmetic of filter/plan/arithmetic.h. */
#include "filter/plan/arithmetic.h"
#include "gpu/primitives/primitive.h"
#include "gpu/runtime/launch.cuh"

namespace
{

constexpr int TILE_WIDTH = WARP, TILE_HEIGHT = 16;

template <typename Sample, int COLOURS>
__global__ void __launch_bounds__(TILE_WIDTH *TILE_HEIGHT)
    bilateral_kernel(image target, image source, footprint footprint,
                     const float *__restrict__ distance_terms, float range_scale, rect window)
{
    /* Colours stay interleaved: a stride of 1 or 3 floats causes no bank conflicts. */
    auto *tile = (float(*)[COLOURS])shared_memory;
    const int channels = source.shape.channels, pitch = TILE_WIDTH + footprint.width - 1;
    const int left = window.x + blockIdx.x * TILE_WIDTH, top = window.y + blockIdx.y * TILE_HEIGHT;
    for (int j = threadIdx.y; j < TILE_HEIGHT + footprint.height - 1; j += TILE_HEIGHT) {
        const int y = border_index(top + footprint.top + j, source.shape.height, footprint.border);
        for (int i = threadIdx.x; i < pitch; i += TILE_WIDTH) {
            const int x =
                border_index(left + footprint.left + i, source.shape.width, footprint.border);
            for (int c = 0; c < COLOURS; c++)
                tile[j * pitch + i][c] =
                    x < 0 || y < 0 ? 0 : ((const Sample *)image_row(&source, y))[x * channels + c];
        }
    }
    __syncthreads();

    const int x = left + threadIdx.x, y = top + threadIdx.y;
    if (x >= window.x + window.width || y >= window.y + window.height)
        return;
    const auto *row = tile + threadIdx.y * pitch + threadIdx.x;
    float centre[COLOURS];
    for (int c = 0; c < COLOURS; c++)
        centre[c] = row[-footprint.top * pitch - footprint.left][c];
    bilateral_sums sums = {};
    for (int j = 0; j < footprint.height; j++, row += pitch, distance_terms += footprint.width)
#pragma unroll 4
        for (int i = 0; i < footprint.width; i++)
            bilateral_add(&sums, row[i], centre, COLOURS, distance_terms[i], range_scale,
                          8 * sizeof(Sample));

    Sample *out = (Sample *)image_row(&target, y) + x * channels;
    for (int c = 0; c < COLOURS; c++)
        out[c] = (Sample)bilateral_level(&sums, centre, c, (float)shape_top(source.shape));
    if (channels > COLOURS)
        out[COLOURS] = ((const Sample *)image_row(&source, y))[x * channels + COLOURS];
}

cudaError_t launch_bilateral(const gpu_pass *call, rect window)
{
    const pass *pass = call->pass;
    const size_t tile_pixels = (size_t)(TILE_WIDTH + pass->footprint.width - 1) *
                               (TILE_HEIGHT + pass->footprint.height - 1);
    const int colours = shape_colours(pass->source);
    const launch_shape shape = {
        {blocks_for(window.width, TILE_WIDTH), blocks_for(window.height, TILE_HEIGHT)},
        {TILE_WIDTH, TILE_HEIGHT},
        tile_pixels * colours * sizeof(float),
    };
    return with_sample_type(pass->source, [&](auto sample) {
        using Sample = decltype(sample);
        return launch(colours == 1 ? bilateral_kernel<Sample, 1> : bilateral_kernel<Sample, 3>,
                      shape, call->stream, call->target, call->source, pass->footprint,
                      (const float *)gpu_table(call, pass->bilateral.distance_terms),
                      pass->bilateral.range_scale, window);
    });
}

} // namespace

const gpu_primitive gpu_bilateral = {nullptr, launch_bilateral, false, nullptr};
