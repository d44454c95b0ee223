/* The two halves of the guided filter in filter/plan/matte.h, with a thread for each pixel. */
#include "filter/plan/matte.h"
#include "gpu/primitives/primitive.h"
#include "gpu/runtime/launch.cuh"

namespace
{

constexpr int THREADS = 128;

__global__ void __launch_bounds__(THREADS)
    matte_fit_kernel(image fits, image guide, const uint8_t *matte, rect window)
{
    const int x = window.x + blockIdx.x * THREADS + threadIdx.x, y = window.y + blockIdx.y;
    if (x < window.x + window.width)
        matte_fit_pixel(&fits, &guide, matte, x, y);
}

__global__ void __launch_bounds__(THREADS)
    matte_kernel(image target, image picture, image fits, const mask_tap *columns,
                 const mask_tap *rows, rect window)
{
    const int x = window.x + blockIdx.x * THREADS + threadIdx.x, y = window.y + blockIdx.y;
    if (x >= window.x + window.width)
        return;
    const mask_tap column = columns[x], row = rows[y];
    image_row(&target, y)[x] = matte_level(&picture, x, y, matte_terms_at(&fits, column.index, row),
                                           matte_terms_at(&fits, column.next, row), column.share);
}

launch_shape pixels_of(rect window)
{
    return {{blocks_for(window.width, THREADS), (unsigned)window.height}, THREADS};
}

cudaError_t launch_matte_fit(const gpu_pass *call, rect window)
{
    return launch(matte_fit_kernel, pixels_of(window), call->stream, call->target, call->source,
                  (const uint8_t *)gpu_table(call, call->pass->matte_fit.levels), window);
}

cudaError_t launch_matte(const gpu_pass *call, rect window)
{
    return launch(matte_kernel, pixels_of(window), call->stream, call->target, call->source,
                  call->second, (const mask_tap *)gpu_table(call, call->pass->matte.columns),
                  (const mask_tap *)gpu_table(call, call->pass->matte.rows), window);
}

} // namespace

const gpu_primitive gpu_matte_fit = {nullptr, launch_matte_fit, true, nullptr};
const gpu_primitive gpu_matte = {nullptr, launch_matte, true, nullptr};
