/* PRIMITIVE_CELL_MEANS: the means of each box's 4 x 4 cells.
 *
 * A thread block takes one box, or a share of a large box's rows. Each of its warps takes a row of
 * cells, and eight lanes take each cell. The sums are integers, so shares may be added in any
 * order. A second kernel divides. */
#include "filter/plan/mosaic.h"
#include "gpu/primitives/pixels.cuh"
#include "gpu/primitives/primitive.h"

namespace
{

constexpr int CELL_LANES = WARP / MOSAIC_SIDE;
constexpr int SHARE_PIXELS = 8192; /* The most for one block, if the box has rows enough. */
constexpr int MAX_SHARES = 4096;
constexpr int DIVIDING_THREADS = 128;

/* blockIdx.x is the box, and blockIdx.y the share. */
template <typename Sample, int C>
__global__ void __launch_bounds__(WARP *MOSAIC_SIDE)
    sum_kernel(cell_sums *sums, image source, const rect *boxes)
{
    const rect box = boxes[blockIdx.x];
    const int i = threadIdx.x / CELL_LANES, j = threadIdx.y;
    const int left = box.x + cell_start(box.width, i) + threadIdx.x % CELL_LANES;
    const int right = box.x + cell_start(box.width, i + 1);
    const int top = box.y + cell_start(box.height, j) + blockIdx.y;
    const int bottom = box.y + cell_start(box.height, j + 1);

    unsigned long long own[C] = {};
    for (int y = top; y < bottom; y += gridDim.y) {
        const auto *row = reinterpret_cast<const pixel<Sample, C> *>(row_at(source, y));
#pragma unroll 4
        for (int x = left; x < right; x += CELL_LANES) {
            const pixel<Sample, C> read = row[x];
#pragma unroll
            for (int c = 0; c < C; c++)
                own[c] += (uint32_t)read.samples[c] *
                          (C % 2 == 0 && c < C - 1 ? (uint32_t)read.samples[C - 1] : 1);
        }
    }
#pragma unroll
    for (int c = 0; c < C; c++) {
        for (int distance = CELL_LANES / 2; distance > 0; distance /= 2)
            own[c] += __shfl_xor_sync(WHOLE_WARP, own[c], distance);
        if (threadIdx.x % CELL_LANES == 0 && own[c] > 0)
            atomicAdd(reinterpret_cast<unsigned long long *>(&sums[blockIdx.x].of[j][i][c]),
                      own[c]);
    }
}

template <typename Sample, int C>
__global__ void __launch_bounds__(DIVIDING_THREADS)
    divide_kernel(image target, const cell_sums *sums, const rect *boxes, int first, int end)
{
    const int thread = blockIdx.x * DIVIDING_THREADS + threadIdx.x;
    const int box = first + thread / MOSAIC_CELLS, cell = thread % MOSAIC_CELLS;
    if (box >= end)
        return;
    int mean[C];
    cell_mean(mean, &sums[box], boxes[box], cell, C);
    write_pixel<Sample>(target, cell, box, mean);
}

/* A power of 4. The boxes are largest first, so those with equal shares are neighbours and take one
 * launch. */
unsigned shares_of(rect box)
{
    unsigned shares = 1;
    while (shares < MAX_SHARES && (size_t)box.width * box.height > (size_t)shares * SHARE_PIXELS)
        shares *= 4;
    return shares;
}

size_t scratch_bytes(const pass *pass)
{
    return pass->target.height * sizeof(cell_sums);
}

cudaError_t launch_cell_means(const gpu_pass *call, rect window)
{
    const rect *boxes = call->pass->cell_means.boxes;
    const auto *device_boxes = static_cast<const rect *>(gpu_table(call, boxes));
    auto *sums = static_cast<cell_sums *>(call->scratch);
    const int end = window.y + window.height;
    RETURN_IF_FAILED(
        cudaMemsetAsync(sums + window.y, 0, window.height * sizeof *sums, call->stream));
    return with_layout(call->source.shape, [&](auto sample, auto channels) {
        using Sample = decltype(sample);
        for (int first = window.y, next = first; first < end; first = next) {
            const unsigned shares = shares_of(boxes[first]);
            while (next < end && shares_of(boxes[next]) == shares)
                next++;
            RETURN_IF_FAILED(launch(sum_kernel<Sample, channels()>,
                                    {{(unsigned)(next - first), shares}, {WARP, MOSAIC_SIDE}},
                                    call->stream, sums + first, call->source,
                                    device_boxes + first));
        }
        const unsigned blocks = blocks_for((size_t)window.height * MOSAIC_CELLS, DIVIDING_THREADS);
        return launch(divide_kernel<Sample, channels()>, {blocks, DIVIDING_THREADS}, call->stream,
                      call->target, sums, device_boxes, window.y, end);
    });
}

} // namespace

const gpu_primitive gpu_cell_means = {scratch_bytes, launch_cell_means, false, nullptr};
