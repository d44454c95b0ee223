/* Makes alpha's lines: first the plain one, and from that the others. */
#include <initializer_list>

#include "gpu/runtime/warp.cuh"
#include "gpu/webp/alpha_job.cuh"

namespace
{

constexpr int THREADS = 256, WARPS = THREADS / WARP;
constexpr int STRETCH = 8; /* The pixels that a thread usually takes. */

/* It also puts zeros in the spare bytes after each line. */
__global__ void __launch_bounds__(THREADS) plain_kernel(const __grid_constant__ alpha_job job)
{
    const pixel_view &view = job.view;
    const uint32_t width = view.shape.width, thread = blockIdx.x * THREADS + threadIdx.x;
    bool translucent = false, graded = false;
    for (uint32_t at = thread; at < job.pixels; at += gridDim.x * THREADS) {
        const uint8_t alpha =
            view.pixels[at / width * view.stride + (at % width + 1) * view.shape.channels - 1];
        job.residues[PLAIN][at] = alpha;
        translucent |= alpha < 255;
        graded |= alpha % 255 != 0;
    }
    for (int line = 0; thread < RESIDUE_SPARE && line < LINES; line++)
        job.residues[line][job.pixels + thread] = 0;
    if (__syncthreads_or(translucent) && threadIdx.x == 0)
        job.state->translucent = true;
    if (__syncthreads_or(graded) && threadIdx.x == 0)
        job.state->graded = true;
}

struct neighbourhood {
    int own, left, above, above_left, above_right;
};

__device__ __forceinline__ neighbourhood neighbourhood_at(const alpha_job &job, int line, int x,
                                                          int y)
{
    const int width = job.view.shape.width;
    const uint8_t *own = job.residues[line] + y * width + x;
    /* At the picture's right edge, the format takes the row's first pixel as the one above right.
     */
    if (x > 0 && y > 0)
        return {*own, own[-1], own[-width], own[-width - 1], own[-width + 1]};
    const int only = x > 0 ? own[-1] : y > 0 ? own[-width] : 0;
    return {*own, only, only, only, only};
}

/* The format's predictors, by its numbers. The chunk's gradient filter is the same as one of them.
 */
constexpr int FIRST_PREDICTOR = 1, GRADIENT_PREDICTOR = 12, LAST_PREDICTOR = 13;

__device__ __forceinline__ int prediction(const neighbourhood &near, int predictor)
{
    const auto mean = [](int a, int b) { return (a + b) >> 1; };
    const int left = near.left, above = near.above, corner = near.above_left;
    switch (predictor) {
    case 1:
        return left;
    case 2:
        return above;
    case 3:
        return near.above_right;
    case 4:
        return corner;
    case 5:
        return mean(mean(left, near.above_right), above);
    case 6:
        return mean(left, corner);
    case 7:
        return mean(left, above);
    case 8:
        return mean(corner, above);
    case 9:
        return mean(above, near.above_right);
    case 10:
        return mean(mean(left, corner), mean(above, near.above_right));
    case 11:
        return abs(above - corner) < abs(left - corner) ? left : above;
    case GRADIENT_PREDICTOR:
        return min(max(left + above - corner, 0), 255);
    default:
        return min(max(mean(left, above) + (mean(left, above) - corner) / 2, 0), 255);
    }
}

/* By the whole warp, in which each lane has a column of the tile. A miss costs about its logarithm,
 * and any miss much more than none: means of neighbours do badly if only some levels occur. */
__device__ __forceinline__ int best_predictor(const alpha_job &job, int line, int x, int top,
                                              int bottom)
{
    uint32_t costs[LAST_PREDICTOR + 1] = {};
    for (int y = top; y < bottom; y++) {
        const neighbourhood near = neighbourhood_at(job, line, x, y);
#pragma unroll
        for (int predictor = FIRST_PREDICTOR; predictor <= LAST_PREDICTOR; predictor++) {
            const int miss = (int8_t)(near.own - prediction(near, predictor));
            costs[predictor] += 31 - __clz(32 * miss * miss + 1);
        }
    }
    uint32_t best = UINT32_MAX;
#pragma unroll
    for (uint32_t predictor = FIRST_PREDICTOR; predictor <= LAST_PREDICTOR; predictor++)
        best = min(best, warp_sum(costs[predictor]) << PREDICTOR_BITS | predictor);
    return (int)(best % (1 << PREDICTOR_BITS));
}

/* A warp for each tile of `line`. It makes the transformed line, and from the plain one the
 * filtered line too. */
__global__ void __launch_bounds__(THREADS)
    predict_kernel(const __grid_constant__ alpha_job job, int line)
{
    static_assert(TILE_SIDE == WARP);
    const uint32_t tile = blockIdx.x * WARPS + threadIdx.x / WARP, lane = threadIdx.x % WARP;
    if (!job.state->translucent || tile >= job.tiles)
        return;
    const int width = job.view.shape.width, across = (int)div_up(width, TILE_SIDE);
    const int x = (int)(tile % across * TILE_SIDE + lane), top = (int)(tile / across * TILE_SIDE);
    const int bottom = x < width ? min(top + TILE_SIDE, job.view.shape.height) : top;
    const bool tiled = line_of(job, line | TRANSFORMED).tiled;
    const int predictor = tiled ? best_predictor(job, line, x, top, bottom) : 0;
    if (lane == 0)
        job.predictors[line][tile] = (uint8_t)predictor;
    for (int y = top; y < bottom; y++) {
        const neighbourhood near = neighbourhood_at(job, line, x, y);
        const int at = y * width + x;
        if (line == PLAIN)
            job.residues[GRADIENT][at] = (uint8_t)(near.own - prediction(near, GRADIENT_PREDICTOR));
        if (tiled)
            job.residues[line | TRANSFORMED][at] =
                (uint8_t)(near.own - prediction(near, predictor));
    }
}

/* This line is shorter, so its spare bytes are elsewhere. */
__global__ void __launch_bounds__(THREADS) packed_kernel(const __grid_constant__ alpha_job job)
{
    if (!job.state->translucent || job.state->graded)
        return;
    const alpha_line line = line_of(job, TRANSFORMED);
    const uint32_t width = job.view.shape.width;
    for (uint32_t at = blockIdx.x * THREADS + threadIdx.x; at < line.length + RESIDUE_SPARE;
         at += gridDim.x * THREADS) {
        const uint32_t x = at % line.width * 8, y = at / line.width;
        uint32_t packed = 0;
        for (uint32_t i = 0; at < line.length && i < min(width - x, 8U); i++)
            packed |= (job.residues[PLAIN][y * width + x + i] & 1U) << i;
        job.residues[TRANSFORMED][at] = (uint8_t)packed;
    }
}

} // namespace

cudaError_t alpha_launch_filter(const alpha_job &job, cudaStream_t stream)
{
    const launch_shape striding = {striding_blocks(job.pixels, THREADS * STRETCH), THREADS};
    RETURN_IF_FAILED(launch(plain_kernel, striding, stream, job));
    for (const int line : {PLAIN, GRADIENT})
        RETURN_IF_FAILED(
            launch(predict_kernel, {blocks_for(job.tiles, WARPS), THREADS}, stream, job, line));
    return launch(packed_kernel, striding, stream, job);
}
