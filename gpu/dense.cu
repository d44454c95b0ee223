/* PRIMITIVE_DENSE. A block sums one tile of the target. It takes the mask in pieces, each as large
 * as shared memory allows, and slides each row of a piece along the tile. */
#include "gpu/mask_slots.cuh"
#include "gpu/tile.cuh"

namespace
{

/* How deeply plan.h nests this mask's sum. Each level costs a span of registers. */
enum nesting {
    ONE_CHAIN,
    CHAIN_PER_ROW,
    /* Chains, in groups. No mask is over SUM_RUN both ways, so a group is either the chains of one
     * wide row or SUM_RUN narrow rows. */
    GROUPED_CHAINS,
};

struct piece_size {
    int width, height;
};

constexpr int MAX_TILE_HEIGHT = 2 * SPAN;

template <typename Sample, int C, nesting NESTING, typename Weights>
__global__ void __launch_bounds__(TILE_WIDTH *C *MAX_TILE_HEIGHT / SPAN)
    dense_kernel(const linear_pass pass, const Weights weights, const piece_size piece)
{
    const struct footprint &mask = pass.footprint;
    const int tile_height = blockDim.z * SPAN;
    const int x = pass.window.x + blockIdx.x * TILE_WIDTH;
    const int y = pass.window.y + blockIdx.y * tile_height;
    const tile values(piece.width, tile_height + piece.height - 1);
    float *const own = values.at(threadIdx.y, span_x(), span_y());

    span total, group;
    for (int top = 0; top < mask.height; top += piece.height) {
        const int rows = min(piece.height, mask.height - top);
        for (int left = 0; left < (NESTING == GROUPED_CHAINS ? mask.width : 1); left += SUM_RUN) {
            const int taps = min(piece.width, mask.width - left);
            tile_loader<Sample, C>(pass, x + mask.left + left, taps)
                .load(values, pass, y + mask.top + top, tile_height + rows - 1);
            __syncthreads();
#pragma unroll 1
            for (int j = top; j < top + rows; j++) {
                span chain;
                (NESTING == ONE_CHAIN ? total : chain)
                    .slide_along(own + (j - top) * values.pitch, weights + (j * mask.width + left),
                                 taps);
                if (NESTING == CHAIN_PER_ROW)
                    total.add(chain);
                if (NESTING != GROUPED_CHAINS)
                    continue;
                group.add(chain);
                if (mask.width > SUM_RUN ? left + taps == mask.width
                                         : (j + 1) % SUM_RUN == 0 || j + 1 == mask.height) {
                    total.add(group);
                    group = span();
                }
            }
            __syncthreads();
        }
    }
    total.write_along(own);
    __syncthreads();
    store_tile<Sample, C>(pass, values, x, y, 0, tile_height);
}

template <nesting NESTING, typename Weights>
cudaError_t launch_tiles(const linear_pass &pass, Weights weights, cudaStream_t stream)
{
    const struct footprint &mask = pass.footprint;
    const int channels = pass.source.shape.channels;
    piece_size piece = {MIN(mask.width, SUM_RUN), mask.width > SUM_RUN ? 1 : mask.height};

    /* Halve the tile sooner than load it again for every few rows of the mask. */
    const size_t row_bytes = tile_floats(piece.width, 1, channels) * sizeof(float);
    const int rows_that_fit = (int)(MAX_SHARED_BYTES / row_bytes);
    const int tile_height =
        rows_that_fit >= MAX_TILE_HEIGHT + MIN(piece.height, 8) - 1 ? MAX_TILE_HEIGHT : SPAN;
    const int pieces = (int)div_up(piece.height, rows_that_fit - tile_height + 1);
    piece.height = (int)div_up(piece.height, pieces);

    const launch_shape shape = {dim3(blocks_for(pass.window.width, TILE_WIDTH),
                                     blocks_for(pass.window.height, tile_height)),
                                dim3(TILE_WIDTH, channels, tile_height / SPAN),
                                row_bytes * (tile_height + piece.height - 1)};
    return with_layout(pass.source.shape, [&](auto sample, auto c) {
        return launch(dense_kernel<decltype(sample), c(), NESTING, Weights>, shape, stream, pass,
                      weights, piece);
    });
}

cudaError_t launch_dense(const struct gpu_pass *call, struct rect window)
{
    const linear_pass pass = linear_pass_of(call, window);
    const float *weights = call->pass->dense.weights;
    const int count = pass.footprint.width * pass.footprint.height;
    if (count > MASK_LARGE_WEIGHTS || MAX(pass.footprint.width, pass.footprint.height) > SUM_RUN)
        return launch_tiles<GROUPED_CHAINS>(
            pass, static_cast<const float *>(gpu_table(call, weights)), call->stream);

    slot_weights slot;
    const cudaError_t status = claim_slot(&slot, call, weights, count);
    if (status != cudaSuccess)
        return status;
    return count <= SUM_RUN ? launch_tiles<ONE_CHAIN>(pass, slot, call->stream)
                            : launch_tiles<CHAIN_PER_ROW>(pass, slot, call->stream);
}

} // namespace

const struct gpu_primitive gpu_dense = {nullptr, launch_dense, false};
